import { LIMITS } from "../../../contract/limits.ts";
import { readPrefetches } from "../../../db/amqp/consumers.ts";
import { readGroupHeads } from "../../../db/queue/group-heads.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";

const MOST_CONSUMERS = 1000;
const TAKEN_WITHIN_MS = 1000;

/** What this node knows of consumers. */
export interface Demand {
  /** How many deliveries its subscriptions have room for. RabbitMQ hands those over before a length or TTL counts. */
  of(groupId: number): number;
  /** Whether they have been taking hundreds of the group's deliveries a second. */
  isBusy(groupId: number): boolean;
  /** Whether there are other nodes, whose consumers this one does not know. */
  mayBeElsewhere(): boolean;
}

/**
 * The room of a queue's consumers on all nodes, while they hold this many deliveries. It is an estimate, from the
 * prefetch that each began with. So it is 0 where one node knows better, and once a delivery has been left waiting.
 */
export async function readSharedDemand(
  { tx, demand, now }: { tx: Transaction; demand: Demand; now: number },
  { id, queue }: StoredGroup,
  held: number,
): Promise<number> {
  if (!queue || !demand.mayBeElsewhere()) return 0;
  const [prefetches, [head]] = await Promise.all([
    readPrefetches(tx, id, queue.rules.singleActiveConsumer ? 1 : MOST_CONSUMERS),
    readGroupHeads(tx, [id]),
  ]);
  if ((head?.readyAt ?? now) < now - TAKEN_WITHIN_MS) return 0;
  if (prefetches.includes(0)) return LIMITS.batch;
  return Math.max(prefetches.reduce((sum, count) => sum + count, 0) - held, 0);
}
