import type { Ack } from "../../contract/consume.ts";
import { readLeasesOf } from "../../db/xxl/instance-leases.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { receiptOf } from "../engine/deliveries/receipt.ts";
import type { QueueContext } from "../engine/engine.ts";
import { ack, extend } from "../topics/consume.ts";
import { xxlLeaseMs } from "./lease.ts";

export interface Result extends Omit<Ack, "receipt"> {
  id: number;
  topic: string;
  consumer: string;
}

/** Applies results, which carry no receipt and no group. One whose lease is gone, as for a repeat, changes nothing. */
export async function takeResults(queue: QueueContext, actor: Actor, results: Result[]): Promise<void> {
  authorize(actor, "consume");
  const batches = new Map<string, Map<number, Result>>();
  for (const result of results) {
    authorize(actor, "consume", result.topic);
    const name = JSON.stringify([result.topic, result.consumer]);
    const batch = batches.get(name) ?? new Map<number, Result>();
    if (!batch.has(result.id)) batch.set(result.id, result);
    batches.set(name, batch);
  }
  await Promise.all([...batches.values()].map((batch) => takeBatch(queue, actor, batch)));
}

/** The results of one instance on one topic, by message id. */
async function takeBatch(queue: QueueContext, actor: Actor, results: Map<number, Result>): Promise<void> {
  const { topic, consumer } = results.values().next().value as Result;
  // Not from the cache: another node may have made the group a moment ago.
  const groups = [...((await queue.engine.catalog.reload(topic))?.groups.values() ?? [])];
  const leases = await readLeasesOf(
    queue.db,
    groups.map(({ id }) => id),
    consumer,
  );
  for (const group of groups) {
    const held = leases.flatMap((lease) => (lease.groupId === group.id ? [...lease.deliveries.values()] : []));
    if (held.some(({ messageId }) => results.has(messageId))) await answer(queue, actor, group, held, results);
  }
}

async function answer(
  queue: QueueContext,
  actor: Actor,
  { topicName, name, settings }: StoredGroup,
  held: Delivery[],
  results: Map<number, Result>,
): Promise<void> {
  const answered = held.filter(({ messageId }) => results.has(messageId));
  const acks = answered.map((delivery): Ack => {
    const { outcome, error } = results.get(delivery.messageId) as Result;
    return { receipt: receiptOf(delivery), outcome, error };
  });
  // A result shows that the instance is working through its batch, so the others are renewed. But it works in order:
  // one that it has long overtaken never reached it, or its result was dropped, and must be left to expire.
  const leaseMs = xxlLeaseMs(settings);
  const overtakenBefore = Math.max(...answered.map(({ leasedAt }) => leasedAt ?? 0)) - leaseMs;
  const stillToDo = held.filter(
    ({ messageId, leasedAt }) => !results.has(messageId) && (leasedAt ?? 0) >= overtakenBefore,
  );
  await Promise.all([
    ack(queue, actor, { topic: topicName, group: name }, acks),
    stillToDo.length > 0 &&
      extend(queue, actor, { topic: topicName, group: name }, { receipts: stillToDo.map(receiptOf), leaseMs }),
  ]);
}
