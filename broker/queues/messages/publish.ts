import { LIMITS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";
import { type AckRequest, applyAcks } from "../../engine/ack.ts";
import type { Transition } from "../../engine/deliveries/transition.ts";
import type { Draft } from "../../engine/messages/draft.ts";
import type { PublishResult } from "../../engine/messages/publish-results.ts";
import type { Caller } from "../node/caller.ts";
import type { Queues } from "../node/queues.ts";
import { forgetLeases, type Settlement, toAnswers } from "./settle.ts";

/** `full`: a queue refused it. `unknown`: the database went away during the commit. */
export type PublishOutcome = "stored" | "unroutable" | "full" | "unknown";

const DELIVERIES_PER_COMMIT = 5 * LIMITS.deliveriesPerPublish;

function outcomeOf({ placed }: PublishResult): PublishOutcome {
  if (placed.refused) return "full";
  return placed.id === 0 ? "unroutable" : "stored";
}

function outcomesOf({ troubles }: Queues, topic: string, results: readonly PublishResult[]): PublishOutcome[] {
  const outcomes = results.map(outcomeOf);
  if (outcomes.includes("full"))
    troubles.report({ reason: "group_full", topic, detail: "A full queue refused messages that came by AMQP." });
  return outcomes;
}

/**
 * Stores the first of the messages, as many as one transaction takes, and gives the outcome of each. It throws if the
 * very first is refused, as for a missing exchange. While the database is away it waits.
 */
export async function publishInOrder(queues: Queues, { topic }: Caller, drafts: Draft[]): Promise<PublishOutcome[]> {
  try {
    const results = await queues.persist(topic, () => queues.engine.publisher.publishEach(topic, drafts), false);
    return outcomesOf(queues, topic, results);
  } catch (error) {
    if (error instanceof Problem && error.extensions.mayHaveCommitted) return drafts.map(() => "unknown");
    throw error;
  }
}

async function storeAll({ engine }: Queues, t: Transition, topic: string, drafts: Draft[]): Promise<PublishResult[]> {
  let results: PublishResult[] = [];
  while (results.length < drafts.length) {
    results = results.concat(
      await engine.publisher.storeWithin(t, topic, { drafts: drafts.slice(results.length), independent: true }),
    );
    if (results.reduce((sum, { placed }) => sum + placed.groups, 0) > DELIVERIES_PER_COMMIT) {
      throw new Refusal(
        "PRECONDITION_FAILED",
        `the transaction is over the limit of ${DELIVERIES_PER_COMMIT} deliveries; commit more often`,
      );
    }
  }
  return results;
}

/** Stores messages and applies answers in one transaction. */
export async function commitTogether(
  queues: Queues,
  { topic: name }: Caller,
  drafts: Draft[],
  settlements: readonly Settlement[],
): Promise<PublishOutcome[]> {
  if (drafts.length + settlements.length === 0) return [];
  const { engine } = queues;
  const commit = async (t: Transition): Promise<PublishResult[]> => {
    const results = await storeAll(queues, t, name, drafts);
    const topic = await engine.catalog.topicWithin(t.tx, name);
    const acks = [...toAnswers(settlements)].flatMap(([groupName, answers]): AckRequest[] => {
      const group = topic?.groups.get(groupName);
      return topic && group ? [{ topic, group, answers }] : [];
    });
    await applyAcks(t, acks);
    return results;
  };
  const results = await queues.persist(name, () => engine.transact(commit), false);
  forgetLeases(queues, settlements);
  return outcomesOf(queues, name, results);
}
