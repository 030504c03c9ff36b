import type { Ack } from "../../contract/consume.ts";
import { readLeasesOf } from "../../db/xxl/instance-leases.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { ack, extend } from "../consume/ack.ts";
import { receiptOf } from "../consume/receipt.ts";
import { catalogOf } from "../engine/catalog/cache.ts";
import { xxlLeaseMs } from "./lease.ts";

export interface Result extends Omit<Ack, "receipt"> {
  id: number;
  topic: string;
  consumer: string;
}

/** Applies results, which carry no receipt and no group. One whose lease is gone, as for a repeat, changes nothing. */
export async function takeResults(broker: Broker, actor: Actor, results: Result[]): Promise<void> {
  authorize(actor, "consume");
  const batches = new Map<string, Map<number, Result>>();
  for (const result of results) {
    authorize(actor, "consume", result.topic);
    const name = JSON.stringify([result.topic, result.consumer]);
    const batch = batches.get(name) ?? new Map<number, Result>();
    if (!batch.has(result.id)) batch.set(result.id, result);
    batches.set(name, batch);
  }
  await Promise.all([...batches.values()].map((batch) => takeBatch(broker, actor, batch)));
}

/** The results of one instance on one topic, by message id. */
async function takeBatch(broker: Broker, actor: Actor, results: Map<number, Result>): Promise<void> {
  const { topic, consumer } = results.values().next().value as Result;
  // Not from the cache: another node may have made the group a moment ago.
  const groups = [...((await catalogOf(broker).reload(topic))?.groups.values() ?? [])];
  const leases = await readLeasesOf(
    broker.db,
    groups.map(({ id }) => id),
    consumer,
  );
  for (const group of groups) {
    const held = leases.flatMap((lease) => (lease.groupId === group.id ? [...lease.deliveries.values()] : []));
    if (held.some(({ messageId }) => results.has(messageId))) await answer(broker, actor, group, held, results);
  }
}

async function answer(
  broker: Broker,
  actor: Actor,
  { topicName, name, settings }: StoredGroup,
  held: Delivery[],
  results: Map<number, Result>,
): Promise<void> {
  const receipt = ({ leaseId, messageId }: Delivery): string => receiptOf(leaseId, messageId);
  const answered = held.filter(({ messageId }) => results.has(messageId));
  const acks = answered.map((delivery): Ack => {
    const { outcome, error } = results.get(delivery.messageId) as Result;
    return { receipt: receipt(delivery), outcome, error };
  });
  // A result shows that the instance is working through its line, so the others are renewed. But it works in order:
  // one that it has long overtaken never reached it, or its result was dropped, and must be left to expire.
  const leaseMs = xxlLeaseMs(settings);
  const overtakenBefore = Math.max(...answered.map(({ leasedAt }) => leasedAt ?? 0)) - leaseMs;
  const inLine = held.filter(
    ({ messageId, leasedAt }) => !results.has(messageId) && (leasedAt ?? 0) >= overtakenBefore,
  );
  await Promise.all([
    ack(broker, actor, topicName, name, acks),
    inLine.length > 0 && extend(broker, actor, topicName, name, { receipts: inLine.map(receipt), leaseMs }),
  ]);
}
