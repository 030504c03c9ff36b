import type { Delivery } from "../../domain/delivery.ts";
import type { Transaction } from "../session.ts";
import { sql } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { deliveriesIn, type StoredRun, selectRuns } from "./runs.ts";

/** A first guess, which spares a claim from locking far more runs than it needs. */
const USUAL_RUN = 32;

// Each index is forced because it must supply the order: after a sort, SKIP LOCKED has locked every candidate.

function lockRuns(tx: Transaction, groupId: number, fromId: number, limit: number): Promise<StoredRun[]> {
  return selectRuns(
    tx,
    "fresh",
    sql`fresh_runs r FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} AND last_id >= ${fromId}
    ORDER BY last_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

async function lockFromRuns(tx: Transaction, groupId: number, fromId: number, limit: number): Promise<Delivery[]> {
  const guess = Math.ceil(limit / USUAL_RUN) + 1;
  const runs = await lockRuns(tx, groupId, fromId, guess);
  const deliveries = deliveriesIn(runs, limit);
  const [last, lacking] = [runs[guess - 1], limit - deliveries.length];
  if (!last || lacking === 0) return deliveries;
  return deliveries.concat(deliveriesIn(await lockRuns(tx, groupId, last.lastId + 1, lacking), lacking));
}

/** Lowest id first. Starting at `fromId` passes over rows that were claimed a moment ago, which InnoDB has yet to purge. */
export async function lockFresh(tx: Transaction, groupId: number, fromId: number, limit: number): Promise<Delivery[]> {
  const [alone, inRuns] = await Promise.all([
    selectDeliveries(
      tx,
      "fresh",
      sql`fresh d FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} AND message_id >= ${fromId}
      ORDER BY message_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
    ),
    lockFromRuns(tx, groupId, fromId, limit),
  ]);
  if (alone.length === 0) return inRuns;
  return alone
    .concat(inRuns)
    .sort((a, b) => a.messageId - b.messageId)
    .slice(0, limit);
}

export function lockReadyDetours(tx: Transaction, groupId: number, now: number, limit: number): Promise<Delivery[]> {
  return selectDeliveries(
    tx,
    "detours",
    sql`detours d FORCE INDEX (by_ready) WHERE group_id = ${groupId} AND ready_at <= ${now}
    ORDER BY ready_at, message_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

/** Blocked ones too. */
export function lockPendingDetours(tx: Transaction, groupId: number, limit: number): Promise<Delivery[]> {
  return selectDeliveries(
    tx,
    "detours",
    sql`detours d FORCE INDEX (by_state) WHERE group_id = ${groupId} AND state = 'pending'
    ORDER BY message_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

/** Lowest id first, whatever their priorities. */
export function lockOldestPrioritized(tx: Transaction, groupId: number, limit: number): Promise<Delivery[]> {
  return selectDeliveries(
    tx,
    "prioritized",
    sql`prioritized d FORCE INDEX (PRIMARY) WHERE group_id = ${groupId}
    ORDER BY message_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}
