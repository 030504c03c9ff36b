import { LIMITS } from "../../../contract/limits.ts";
import { readPrefetches } from "../../../db/amqp/consumers.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";

const MOST_CONSUMERS = 1000;

/** What AMQP consumers would take at once. RabbitMQ hands that over before a queue's length or TTL counts. */
export interface Demand {
  /** How many deliveries of a group this node's subscriptions have room for. */
  of(groupId: number): number;
  /** Whether there are other nodes, whose consumers this one does not know. */
  mayBeElsewhere(): boolean;
}

/**
 * The room of a queue's consumers on all nodes, while they hold this many deliveries. It is an estimate, from the
 * prefetch that each began with, so it is 0 where one node knows better.
 */
export async function readSharedDemand(
  { tx, demand }: { tx: Transaction; demand: Demand },
  { id, queue }: StoredGroup,
  held: number,
): Promise<number> {
  if (!queue || !demand.mayBeElsewhere()) return 0;
  const prefetches = await readPrefetches(tx, id, queue.rules.singleActiveConsumer ? 1 : MOST_CONSUMERS);
  if (prefetches.includes(0)) return LIMITS.batch;
  return Math.max(prefetches.reduce((sum, count) => sum + count, 0) - held, 0);
}
