import type { Ack } from "../../contract/consume.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { readHeld } from "../../db/xxl/instance-leases.ts";
import { readInstancesOfTopic } from "../../db/xxl/instances.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { type Actor, authorize, coversGroup } from "../access/actor.ts";
import { receiptOf } from "../engine/deliveries/receipt.ts";
import type { QueueContext } from "../engine/engine.ts";
import { ack, extend } from "../topics/consume.ts";
import { xxlLeaseMs } from "./lease.ts";
import type { Refusals } from "./refusals.ts";

/** The client sends results on several threads and repeats them, so one can come this much later than the others. */
const LATE_RESULT_MS = MINUTE_MS;

export interface Result extends Omit<Ack, "receipt"> {
  id: number;
  topic: string;
  /** The client leaves it out when it hands a message back. */
  consumer: string | null;
}

/** The results of one instance on one topic. The first for a message wins. */
interface Batch {
  topic: string;
  consumer: string | null;
  byId: Map<number, Result>;
}

function toBatches(results: Result[]): Batch[] {
  // A call comes from one instance, so a result that names it speaks for those that do not.
  const named = [...new Set(results.flatMap(({ consumer }) => consumer ?? []))];
  const sender = named.length === 1 ? (named[0] as string) : null;
  const batches = new Map<string, Batch>();
  for (const result of results) {
    const { id, topic } = result;
    const consumer = result.consumer ?? sender;
    const key = JSON.stringify([topic, consumer]);
    const batch = batches.get(key) ?? { topic, consumer, byId: new Map<number, Result>() };
    if (!batch.byId.has(id)) batch.byId.set(id, result);
    batches.set(key, batch);
  }
  return [...batches.values()];
}

/** Applies results, which carry no receipt and no group. One whose lease is gone, as for a repeat, changes nothing. */
export async function takeResults(
  queue: QueueContext,
  actor: Actor,
  results: Result[],
  refusals: Refusals,
): Promise<void> {
  authorize(actor, "consume");
  await Promise.all(
    toBatches(results).map((batch) => refusals.unlessRefused(batch.topic, () => takeBatch(queue, actor, batch))),
  );
  refusals.throwIfAny("These results are refused; any others are taken.");
}

async function takeBatch(queue: QueueContext, actor: Actor, batch: Batch): Promise<void> {
  const { topic, consumer, byId } = batch;
  authorize(actor, "consume", topic);
  // Not from the cache: another node may have made the group a moment ago.
  const all = (await queue.engine.catalog.reload(topic))?.groups.values() ?? [];
  const groups = [...all].filter(({ name }) => coversGroup(actor, name));
  const held =
    consumer === null
      ? await findHandedBack(queue, groups, batch)
      : await readHeld(queue.db, idsOf(groups), [consumer]);
  for (const group of groups) {
    const inGroup = held.filter(({ groupId }) => groupId === group.id);
    if (inGroup.some(({ messageId }) => byId.has(messageId))) await answer(queue, actor, group, inGroup, byId);
  }
}

function idsOf(groups: StoredGroup[]): number[] {
  return groups.map(({ id }) => id);
}

/**
 * The deliveries that an instance hands back without naming itself. If some have just departed, it is one of those.
 * Otherwise a message is taken back only if a single instance holds it, as another application's may be running.
 */
async function findHandedBack(queue: QueueContext, groups: StoredGroup[], { topic, byId }: Batch): Promise<Delivery[]> {
  const appnames = new Set(groups.map(({ name }) => name));
  const instances = (await readInstancesOfTopic(queue.db, topic)).filter(({ appname }) => appnames.has(appname));
  const departed = instances.filter(({ departedAt }) => (departedAt ?? 0) > queue.clock.now() - LATE_RESULT_MS);
  const senders = (departed.length > 0 ? departed : instances).map(({ instance }) => instance);
  const held = (await readHeld(queue.db, idsOf(groups), senders)).filter(({ messageId }) => byId.has(messageId));
  if (departed.length > 0) return held;
  const holders = new Map<number, number>();
  for (const { messageId } of held) holders.set(messageId, (holders.get(messageId) ?? 0) + 1);
  return held.filter(({ messageId }) => holders.get(messageId) === 1);
}

async function answer(
  queue: QueueContext,
  actor: Actor,
  { topicName, name, settings }: StoredGroup,
  held: Delivery[],
  results: Map<number, Result>,
): Promise<void> {
  const group = { topic: topicName, group: name };
  const setLease = async (deliveries: Delivery[], leaseMs: number): Promise<void> => {
    if (deliveries.length > 0) await extend(queue, actor, group, { receipts: deliveries.map(receiptOf), leaseMs });
  };
  const answered = held.filter(({ messageId }) => results.has(messageId));
  const acks = answered.map((delivery): Ack => {
    const { outcome, error } = results.get(delivery.messageId) as Result;
    return { receipt: receiptOf(delivery), outcome, error };
  });
  // A result shows that the instance is working through what it holds, so the rest is renewed. But it works in order.
  // What it was given in an earlier pull never reached it, or the result was dropped, so that lease is cut short.
  const reached = Math.max(...answered.map(({ leasedAt }) => leasedAt ?? 0));
  const unanswered = held.filter(({ messageId }) => !results.has(messageId));
  const ahead = unanswered.filter(({ leasedAt }) => (leasedAt ?? 0) >= reached);
  const cutAt = queue.clock.now() + LATE_RESULT_MS;
  const passed = unanswered.filter(
    ({ leasedAt, leaseExpiresAt }) => (leasedAt ?? 0) < reached && (leaseExpiresAt ?? 0) > cutAt,
  );
  await Promise.all([
    ack(queue, actor, group, acks),
    setLease(ahead, xxlLeaseMs(settings)),
    setLease(passed, LATE_RESULT_MS),
  ]);
}
