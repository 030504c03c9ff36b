import { lockQueueBytes } from "../../../db/amqp/queue-bytes.ts";
import {
  lockFresh,
  lockOldestPrioritized,
  lockPendingDetours,
  lockReadyDetours,
  readReadyDetours,
} from "../../../db/queue/claim.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { byDue, type Delivery } from "../../../domain/delivery.ts";
import { dieWaiting } from "./death.ts";
import { readSharedDemand } from "./demand.ts";
import { limitsBytes, maxLengthOf } from "./length-limits.ts";
import { oldestFirst } from "./oldest-first.ts";
import type { Transition } from "./transition.ts";

/** A group that is further over its limit, as after lowering it, gets there over several publishes. */
const MOST_AT_ONCE = 5000;

export async function lockOldestPending(t: Transition, groupId: number, count: number): Promise<Delivery[]> {
  const [fresh, ready, pending, prioritized] = await Promise.all([
    lockFresh(t.tx, { groupId, fromId: 0, now: t.now }, count),
    readReadyDetours(t.tx, groupId, t.now, count).then((read) => lockReadyDetours(t.tx, read, t.now)),
    lockPendingDetours(t.tx, groupId, count),
    lockOldestPrioritized(t.tx, groupId, count),
  ]);
  const others = [
    ...ready.filter(({ state }) => state === "pending"),
    ...pending.filter(({ blocked }) => blocked),
    ...prioritized,
  ];
  others.sort(byDue);
  return oldestFirst(fresh, others).slice(0, count);
}

/** It locks twice as many each time, so that a small excess reads few rows. */
async function lockOverBytes(t: Transition, { id, queue }: StoredGroup, least: number): Promise<Delivery[]> {
  const excess = (await lockQueueBytes(t.tx, id)) - (queue?.rules.maxBytes ?? 0);
  if (excess <= 0) return least > 0 ? lockOldestPending(t, id, least) : [];
  for (let count = Math.max(least, 16); ; count *= 2) {
    const oldest = await lockOldestPending(t, id, Math.min(count, MOST_AT_ONCE));
    const heads = await readMessageHeads(
      t.tx,
      oldest.map(({ messageId }) => messageId),
    );
    let freed = 0;
    const last = oldest.findIndex(({ messageId }) => {
      freed += heads.get(messageId)?.size ?? 0;
      return freed >= excess;
    });
    if (last >= 0) return oldest.slice(0, Math.max(last + 1, least));
    if (oldest.length < count) return oldest;
  }
}

/** Kills the oldest pending deliveries of groups that this transaction has taken over their limits. */
export async function trimOverflow(t: Transition): Promise<void> {
  const groups = new Map(t.overflowing);
  t.overflowing.clear();
  for (const [groupId, counts] of await readCounts(t.tx, [...groups.keys()])) {
    const group = groups.get(groupId) as StoredGroup;
    const change = t.activity.changeOf(groupId);
    const pending = counts.pending + change.pending;
    // Under a limit of bytes, any that are left waiting may be too many.
    const surelyFit = limitsBytes(group) ? 0 : maxLengthOf(group);
    const demandHere = t.claimed.has(groupId) ? 0 : t.demand.of(groupId);
    if (pending - demandHere <= surelyFit) continue;
    const waiting =
      pending - Math.max(demandHere, await readSharedDemand(t, group, counts.processing + change.processing));
    if (waiting <= surelyFit) continue;
    const excess = Math.min(waiting - maxLengthOf(group), MOST_AT_ONCE);
    const oldest = await (limitsBytes(group) ? lockOverBytes(t, group, excess) : lockOldestPending(t, groupId, excess));
    for (const delivery of oldest) dieWaiting(t, delivery, "overflow");
  }
}
