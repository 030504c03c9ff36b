import { DAY_MS, SECOND_MS } from "../../contract/limits.ts";
import { readGroupIds } from "../../db/erasure/message-places.ts";
import { type FoundEntry, lockEntries, readQueueEntries, readStreamEntries } from "../../db/erasure/stream-entries.ts";
import { lockDeliveries, readDeliveries } from "../../db/queue/find-deliveries.ts";
import { ID_ORDER_SLACK_MS } from "../../db/queue/id-at-time.ts";
import { lockLease } from "../../db/queue/leases.ts";
import { lockReferenceCounts } from "../../db/queue/messages.ts";
import type { Queryable } from "../../db/session.ts";
import { type Delivery, type DeliveryRef, refKey } from "../../domain/delivery.ts";
import type { Lease } from "../../domain/lease.ts";
import type { MessageHead } from "../../domain/message.ts";
import type { Transition } from "../engine/deliveries/transition.ts";

const DELIVERIES_PER_STEP = 2000;
const BYTES_PER_STEP = 16 << 20;

/** For each look, how long after a message's time its entries in stream queues are searched for. */
const LOOKS_MS = [0, 0, SECOND_MS, SECOND_MS, ID_ORDER_SLACK_MS, ID_ORDER_SLACK_MS, 3650 * DAY_MS];

/** Some messages, with every delivery that they could have. */
export interface Batch {
  messages: MessageHead[];
  refs: DeliveryRef[];
}

/** Cuts messages into batches that each fit a short transaction. */
export async function inBatches(view: Queryable, messages: readonly MessageHead[]): Promise<Batch[]> {
  if (messages.length === 0) return [];
  const groups = await readGroupIds(view, [...new Set(messages.map(({ topicId }) => topicId))]);
  const batches: Batch[] = [];
  let bytes = 0;
  for (const message of messages) {
    let batch = batches.at(-1);
    if (!batch || batch.refs.length >= DELIVERIES_PER_STEP || bytes >= BYTES_PER_STEP) {
      batch = { messages: [], refs: [] };
      batches.push(batch);
      bytes = 0;
    }
    bytes += message.size;
    batch.messages.push(message);
    for (const groupId of groups.get(message.topicId) ?? []) batch.refs.push({ groupId, messageId: message.id });
  }
  return batches;
}

/** Messages that are locked with all that refers to them. */
export interface Locked {
  messages: MessageHead[];
  deliveries: Delivery[];
  entries: FoundEntry[];
}

async function lockLeased(t: Transition, refs: DeliveryRef[], leases: Map<string, Lease>): Promise<Delivery[]> {
  const seen = (await readDeliveries(t.tx, refs)).filter(({ state }) => state === "processing");
  const unlocked = new Map(seen.map(({ groupId, leaseId }) => [leaseId ?? "", groupId]));
  const locks = [...unlocked]
    .filter(([id]) => !leases.has(id))
    .sort(([a, aGroup], [b, bGroup]) => aGroup - bGroup || (a < b ? -1 : 1))
    .map(([id, groupId]) => lockLease(t.tx, { groupId, id }));
  for (const lease of await Promise.all(locks)) {
    if (!lease) continue;
    leases.set(lease.id, lease);
    t.useLease(lease);
  }
  return seen.flatMap(({ leaseId, messageId }) => leases.get(leaseId ?? "")?.deliveries.get(messageId) ?? []);
}

/**
 * Locks messages with their deliveries, in flight or not, and their stream offsets. A delivery may be on its way between
 * two tables, so it looks again until it has as many references as the message counts. It leaves out a message that is
 * gone, or whose references it did not all get.
 */
export async function lockReferences(t: Transition, { messages, refs }: Batch): Promise<Locked> {
  const { tx } = t;
  const deliveries = new Map<string, Delivery>();
  const entries = new Map<string, FoundEntry>();
  const leases = new Map<string, Lease>();
  const complete = new Set<number>();
  let left = messages;
  for (const laterByMs of LOOKS_MS) {
    const ids = new Set(left.map(({ id }) => id));
    const seen = await Promise.all([readStreamEntries(tx, left), readQueueEntries(tx, left, laterByMs)]);
    for (const entry of await lockEntries(tx, seen.flat()))
      entries.set(`${entry.topicId}:${entry.partition}:${entry.offset}`, entry);
    const missing = (): DeliveryRef[] => refs.filter((ref) => ids.has(ref.messageId) && !deliveries.has(refKey(ref)));
    for (const delivery of await lockDeliveries(tx, missing())) deliveries.set(refKey(delivery), delivery);
    for (const delivery of await lockLeased(t, missing(), leases)) deliveries.set(refKey(delivery), delivery);

    const unlocked = await lockReferenceCounts(tx, [...ids]);
    for (const { messageId } of [...deliveries.values(), ...entries.values()]) {
      const count = unlocked.get(messageId);
      if (count !== undefined) unlocked.set(messageId, count - 1);
    }
    for (const [id, count] of unlocked) if (count <= 0) complete.add(id);
    left = left.filter(({ id }) => unlocked.has(id) && !complete.has(id));
    if (left.length === 0) break;
  }
  return {
    messages: messages.filter(({ id }) => complete.has(id)),
    deliveries: [...deliveries.values()].filter(({ messageId }) => complete.has(messageId)),
    entries: [...entries.values()].filter(({ messageId }) => complete.has(messageId)),
  };
}
