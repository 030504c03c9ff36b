import { Problem } from "../../../contract/problem.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { LOST_WITH } from "../../../domain/lease.ts";
import type { Answer } from "../../engine/ack.ts";
import type { Caller } from "../node/caller.ts";
import type { Held } from "../node/leases.ts";
import type { Queues } from "../node/queues.ts";

/**
 * How a delivery ends: by the client's answer, by a clean close, or with a connection that was lost. `handBack` is a
 * requeue after its consumer was cancelled.
 */
export type Verdict = "ack" | "requeue" | "handBack" | "reject" | "release" | "lost";

export interface Settlement {
  held: Held | null;
  verdict: Verdict;
}

/** AMQP carries no error text, so the cause says what the consumer did, and where. */
function causeOf(verdict: "requeue" | "reject" | "lost", { name }: StoredGroup): string {
  // Related queues mostly differ at the end of their names.
  const queue = `the queue "${name.length > 48 ? `…${name.slice(-47).toWellFormed()}` : name}"`;
  if (verdict === "lost") return `Connection lost: a consumer of ${queue} went away without answering`;
  return `Rejected ${verdict === "requeue" ? "and requeued " : ""}by a consumer of ${queue}`;
}

function toAnswer({ lease, messageId }: Held, verdict: Verdict, isAlone: boolean): Answer {
  const { id: leaseId, group } = lease;
  if (verdict === "ack" || verdict === "release")
    return { leaseId, messageId, outcome: verdict === "ack" ? "success" : verdict };
  const cause = causeOf(verdict === "handBack" ? "requeue" : verdict, group);
  if (verdict === "reject") return { leaseId, messageId, outcome: "dead", cause };
  // A queue has no backoff unless someone has given it one. Any other group has one that AMQP clients do not expect.
  const retry = { leaseId, messageId, cause, keepsPlace: true, delayMs: group.queue ? null : 0 };
  if (verdict !== "lost") return { ...retry, outcome: "retry", likelyUntried: verdict === "handBack" };
  return { ...retry, outcome: "lost", lostWith: isAlone ? LOST_WITH.nothing : LOST_WITH.others };
}

/** By the name of their group. */
export function toAnswers(settlements: readonly Settlement[]): Map<string, Answer[]> {
  const byGroup = new Map<string, Answer[]>();
  for (const { held, verdict } of settlements) {
    if (!held) continue;
    const answers = byGroup.get(held.lease.group.name) ?? [];
    if (answers.push(toAnswer(held, verdict, settlements.length === 1)) === 1)
      byGroup.set(held.lease.group.name, answers);
  }
  return byGroup;
}

export function forgetLeases({ leases }: Queues, settlements: readonly Settlement[]): void {
  for (const { held } of settlements) if (held) leases.forget(held);
}

/** It never rejects. An answer for a queue that is gone changes nothing, and after any other failure the lease runs out. */
export async function settle(
  queues: Queues,
  { actor, topic }: Caller,
  settlements: readonly Settlement[],
): Promise<void> {
  const answering = [...toAnswers(settlements)].map(([group, answers]) =>
    queues
      .persist(topic, () => queues.engine.puller.answer(actor, { topic, group }, answers))
      .catch((error: unknown) => {
        if (!(error instanceof Problem)) queues.troubles.refuse(error, topic);
      }),
  );
  await Promise.all(answering);
  forgetLeases(queues, settlements);
}
