import type { NewMessage } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { QueueContext } from "../engine/engine.ts";
import { idempotencyOf } from "../engine/messages/used-keys.ts";
import { checkTopicName, type Refusals } from "./refusals.ts";

/** The client's three tries of a call take up to 9 s. An equal call after them is another one. */
const REPEATS_WITHIN_MS = 12_000;

export interface Produced {
  /** Its place in the call, for a refusal to name. */
  label: string;
  topic: string;
  data: string;
  key: string | undefined;
  dueAt: number;
}

export interface ProduceCall {
  produced: Produced[];
  /** Those of the call's messages that could not be read. */
  refusals: Refusals;
  /** The call as it was sent. */
  source: string;
  /** Runs a step again while it fails for a reason that may pass, for as long as the client waits. */
  hold<Result>(step: () => Promise<Result>): Promise<Result>;
}

async function acceptedByTopic(
  { engine, clock, options }: QueueContext,
  actor: Actor,
  { produced, refusals, hold }: ProduceCall,
): Promise<Map<string, NewMessage[]>> {
  const accepted = new Map<string, NewMessage[]>();
  for (const { label, topic, data, key, dueAt } of produced) {
    await refusals.unlessRefused(`${label} to "${topic}"`, async () => {
      checkTopicName(topic);
      authorize(actor, "publish", topic);
      const message = { data, key, deliverAt: dueAt > clock.now() ? dueAt : null };
      engine.publisher.toDrafts([message]);
      if (!accepted.has(topic)) {
        await hold(() => engine.catalog.topic(topic, options.autoCreate));
        accepted.set(topic, []);
      }
      accepted.get(topic)?.push(message);
    });
  }
  return accepted;
}

/** A refusal speaks of one topic, and may say that nothing was stored. */
function withStored(error: unknown, topics: readonly string[], refusals: Refusals): unknown {
  if (topics.length === 0 || !(error instanceof Problem)) return error;
  const named = `"${topics.slice(0, 5).join('", "')}"${topics.length > 5 ? ` and ${topics.length - 5} more` : ""}`;
  const rest = `That is for one topic: the call's messages to ${named} are stored${refusals.any ? `, but for these. ${refusals}` : "."}`;
  return new Problem(error.code, `${error.message} ${rest}`, error.extensions);
}

/**
 * Publishes messages of mixed topics. If some are refused, the others are stored and the call still fails, so that the
 * client logs the cause. It then sends the same call twice more, and an idempotency key keeps those from being stored.
 * A call that succeeds has no such key, as two of them can be equal and both be meant.
 */
export async function produce(queue: QueueContext, actor: Actor, call: ProduceCall): Promise<void> {
  authorize(actor, "publish");
  const { refusals, source, hold } = call;
  const accepted = await acceptedByTopic(queue, actor, call);
  const digest = refusals.any && idempotencyOf("", source).digest;
  const idempotency = digest ? { key: `xxl-mq:${digest}`, digest, windowMs: REPEATS_WITHIN_MS } : undefined;
  const outcomes = await Promise.allSettled(
    [...accepted].map(([topic, messages]) =>
      hold(() => queue.engine.publisher.publish(actor, topic, messages, idempotency)),
    ),
  );
  const stored = [...accepted.keys()].filter((_, index) => outcomes[index]?.status === "fulfilled");
  for (const outcome of outcomes) if (outcome.status === "rejected") throw withStored(outcome.reason, stored, refusals);
  refusals.throwIfAny(accepted.size > 0 ? "These messages are refused; the others are stored." : "Nothing is stored.");
}
