import { Problem } from "../../contract/problem.ts";
import { readGroups, readTopicsById } from "../../db/queue/catalog.ts";
import { lockDeliveries, readDeliveries, WAITING_TABLES } from "../../db/queue/find-deliveries.ts";
import { readMessageIdsByKey } from "../../db/queue/messages.ts";
import { IDEMPOTENCY_KEY } from "../../db/queue/publish-keys.ts";
import { lockMessages } from "../../db/queue/topic-messages.ts";
import type { StoredTopic, TopicRef } from "../../domain/catalog.ts";
import { type Delivery, type DeliveryRef, refKey } from "../../domain/delivery.ts";
import type { MessageHead } from "../../domain/message.ts";
import { holdTopic } from "../engine/catalog/verify.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { QueueContext } from "../engine/engine.ts";
import { type Idempotency, UsedKeys } from "../engine/messages/used-keys.ts";

const DELIVERIES_PER_STEP = 2000;

/** Some of the messages under a key, locked. */
export interface KeyStep {
  topic: StoredTopic;
  messages: MessageHead[];
  /** Those among them that a group has yet to catch up with, or that wait for the topic's first group. */
  awaited: MessageHead[];
  /** Their deliveries that are neither leased nor in the tables of finished ones. */
  deliveries: Delivery[];
}

/** Changes what it applies to. Returns the deliveries and the awaited messages that it changed. */
export type KeyAction = (t: Transition, step: KeyStep) => Promise<{ changed: Delivery[]; awaited: MessageHead[] }>;

export interface KeyCounts {
  changed: number;
  /** The other deliveries under the key, but for the cancelled ones. */
  tooLate: number;
}

async function countTooLate(t: Transition, refs: readonly DeliveryRef[]): Promise<number> {
  // One that moves between two tables during the first read is found by the second.
  const seen = await Promise.all([readDeliveries(t.tx, refs), readDeliveries(t.tx, refs)]);
  return new Set(
    seen
      .flat()
      .filter(({ state }) => state !== "cancelled")
      .map(refKey),
  ).size;
}

async function takeStep(
  t: Transition,
  ref: TopicRef,
  key: string,
  afterId: number,
  action: KeyAction,
): Promise<KeyCounts & { lastId?: number }> {
  const topicId = ref.id;
  await holdTopic(t.tx, ref);
  const [topic] = await readTopicsById(t.tx, [topicId]);
  if (!topic) return { changed: 0, tooLate: 0 };
  let groups = await readGroups(t.tx, [topicId]);
  const limit = Math.ceil(DELIVERIES_PER_STEP / (groups.length + 1));
  const ids = await readMessageIdsByKey(t.tx, topicId, key, afterId, limit);
  const messages = await lockMessages(t.tx, ids);
  // With the messages locked, no catch-up can pass them, so its progress must be read after that.
  if (groups.some(({ backfill }) => backfill)) groups = await readGroups(t.tx, [topicId]);
  for (const group of groups) t.useGroup(group);
  const awaited = messages.filter(
    ({ id, fields }) =>
      fields?.withdrawnBy === undefined &&
      // No catch-up takes what an exchange has routed.
      fields?.exchange === undefined &&
      (!topic.hadGroup || groups.some(({ backfill }) => backfill && id > backfill.afterId && id <= backfill.lastId)),
  );
  const refs = groups.flatMap(({ id: groupId }) => ids.map((messageId) => ({ groupId, messageId })));
  const done = await action(t, {
    topic,
    messages,
    awaited,
    deliveries: await lockDeliveries(t.tx, refs, WAITING_TABLES),
  });
  const changed = new Set(done.changed.map(refKey));
  // Until the first lasting group, a message counts for itself only if none of its deliveries does.
  const counted = new Set(topic.hadGroup ? [] : done.changed.map(({ messageId }) => messageId));
  return {
    changed: changed.size + done.awaited.filter(({ id }) => !counted.has(id)).length,
    tooLate: await countTooLate(
      t,
      refs.filter((ref) => !changed.has(refKey(ref))),
    ),
    lastId: ids[limit - 1],
  };
}

/** Acts on all that a topic holds under a key, in steps. A repeat of an `Idempotency-Key` gets the first answer. */
export async function actOnKey(
  { engine }: QueueContext,
  topic: StoredTopic,
  key: string,
  idempotency: Idempotency | undefined,
  action: KeyAction,
): Promise<KeyCounts> {
  let total: KeyCounts & { lastId?: number } = { changed: 0, tooLate: 0, lastId: 0 };
  while (total.lastId !== undefined) {
    const { changed, tooLate, lastId: afterId } = total;
    total = await engine.transact(async (t) => {
      const keys = new UsedKeys<KeyCounts>(t.tx, { encode: JSON.stringify, decode: JSON.parse });
      if (idempotency) await keys.lookUp([{ topicId: topic.id, kind: IDEMPOTENCY_KEY, key: idempotency.key }]);
      const earlier = idempotency && keys.repeatAnswer(topic, idempotency, t.now);
      if (earlier instanceof Problem) throw earlier;
      if (earlier) return earlier;
      const step = await takeStep(t, topic, key, afterId, action);
      const sum = { changed: changed + step.changed, tooLate: tooLate + step.tooLate };
      if (idempotency && step.lastId === undefined)
        keys.add(topic, IDEMPOTENCY_KEY, idempotency.key, sum, idempotency.digest);
      keys.save(t.now);
      return { ...sum, lastId: step.lastId };
    });
  }
  return total;
}
