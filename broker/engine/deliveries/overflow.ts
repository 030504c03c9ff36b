import { lockFresh, lockOldestPrioritized, lockPendingDetours, lockReadyDetours } from "../../../db/queue/claim.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import { dieWaiting } from "./death.ts";
import { oldestFirst } from "./oldest-first.ts";
import type { Transition } from "./transition.ts";

/** A group that is further over its limit, as after lowering it, gets there over several publishes. */
const MOST_AT_ONCE = 5000;

async function lockOldestPending(t: Transition, groupId: number, count: number): Promise<Delivery[]> {
  const [fresh, ready, pending, prioritized] = await Promise.all([
    lockFresh(t.tx, groupId, 0, count),
    lockReadyDetours(t.tx, groupId, t.now, count),
    lockPendingDetours(t.tx, groupId, count),
    lockOldestPrioritized(t.tx, groupId, count),
  ]);
  const others = [
    ...ready.filter(({ state }) => state === "pending"),
    ...pending.filter(({ blocked }) => blocked),
    ...prioritized,
  ];
  others.sort((a, b) => a.dueAt - b.dueAt || a.messageId - b.messageId);
  return oldestFirst(fresh, others).slice(0, count);
}

/** Kills the oldest pending deliveries of groups that this transaction has taken over their `maxLength`. */
export async function trimOverflow(t: Transition): Promise<void> {
  const groups = new Map(t.overflowing);
  t.overflowing.clear();
  for (const [groupId, { pending }] of await readCounts(t.tx, [...groups.keys()])) {
    const maxLength = groups.get(groupId)?.settings.maxLength ?? Number.POSITIVE_INFINITY;
    const excess = pending + t.activity.pendingChange(groupId) - maxLength;
    if (excess <= 0) continue;
    for (const delivery of await lockOldestPending(t, groupId, Math.min(excess, MOST_AT_ONCE)))
      dieWaiting(t, delivery, "overflow");
  }
}
