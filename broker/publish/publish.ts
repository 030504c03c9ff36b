import { createHash } from "node:crypto";
import { LIMITS } from "../../contract/limits.ts";
import type { NewMessage, Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { untilCurrent } from "../engine/catalog/cache.ts";
import { cachedTopic } from "../engine/catalog/lookup.ts";
import { groupCommitOf } from "../group-commit.ts";
import type { PublishRequest } from "./admit.ts";
import { toDrafts } from "./draft.ts";
import type { Slot } from "./used-keys.ts";

export interface Idempotency {
  key: string;
  /** The request's body, by which a repeat is told from a different request. */
  source: string;
}

function digestOf({ key, source }: Idempotency): PublishRequest["idempotency"] {
  if (Buffer.byteLength(key) > LIMITS.keyBytes) {
    throw new Problem("limit_exceeded", `The Idempotency-Key is over the limit of ${LIMITS.keyBytes} bytes.`);
  }
  return { key, digest: createHash("sha256").update(source).digest("base64"), lookUp: false };
}

function present({ placed: { id, groups, partition, offset }, duplicate }: Slot): Published {
  const published = { id: String(id), duplicate, groups };
  return partition === undefined ? published : { ...published, partition, offset: String(offset) };
}

/** Stores all the messages or none, and resolves after the commit. Every `data` must be a string. */
export async function publish(
  broker: Broker,
  actor: Actor,
  topicName: string,
  messages: readonly NewMessage[],
  repeatable?: Idempotency,
): Promise<Published[]> {
  authorize(actor, "publish", topicName);
  const drafts = toDrafts(broker, messages);
  const idempotency = repeatable && digestOf(repeatable);
  const slots = await untilCurrent(async () => {
    const topic = await cachedTopic(broker, topicName, broker.options.autoCreate);
    return groupCommitOf(broker).publish({ topic, drafts, idempotency });
  });
  return slots.map(present);
}
