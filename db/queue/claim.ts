import { byDue, type Delivery } from "../../domain/delivery.ts";
import type { Transaction } from "../session.ts";
import { type Sql, sql } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { rowsAt } from "./find-deliveries.ts";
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

export type ReadyDetour = Pick<Delivery, "groupId" | "messageId" | "dueAt">;

function readyDetours(groupId: number, now: number, limit: number): Sql {
  return sql`detours d FORCE INDEX (by_ready) WHERE group_id = ${groupId} AND ready_at <= ${now}
    ORDER BY ready_at, message_id LIMIT ${limit}`;
}

/**
 * Oldest first, and without locks. A locking scan of this index keeps a lock on the entry after its range. That is the
 * next group's oldest, which that group's claims would then pass over.
 */
export function readReadyDetours(tx: Transaction, groupId: number, now: number, limit: number): Promise<ReadyDetour[]> {
  return tx.query(sql`SELECT group_id AS groupId, message_id AS messageId, ready_at AS dueAt
    FROM ${readyDetours(groupId, now, limit)}`);
}

/** Locks those that were read, oldest first. If another transaction has some of them, later ones take their place. */
export async function lockReadyDetours(
  tx: Transaction,
  ready: readonly ReadyDetour[],
  now: number,
): Promise<Delivery[]> {
  const [first] = ready;
  if (!first) return [];
  const lock = (from: Sql): Promise<Delivery[]> => selectDeliveries(tx, "detours", sql`${from} FOR UPDATE SKIP LOCKED`);
  const locked = await lock(sql`${rowsAt("detours", ready)} WHERE d.ready_at <= ${now}`);
  if (locked.length < ready.length) return lock(readyDetours(first.groupId, now, ready.length));
  return locked.sort(byDue);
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
