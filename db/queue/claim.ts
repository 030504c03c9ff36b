import { byDue, byRef, type Delivery } from "../../domain/delivery.ts";
import type { Transaction } from "../session.ts";
import { type Sql, sql } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { rowsAt } from "./find-deliveries.ts";
import { deliveriesIn, type StoredRun, selectRuns } from "./runs.ts";

/** A first guess, which spares a claim from locking far more runs than it needs. */
const USUAL_RUN = 32;

export interface Look {
  groupId: number;
  /** Starting here passes over fresh rows that were claimed a moment ago, which InnoDB has yet to purge. */
  fromId: number;
  now: number;
}

// Each index is forced because it must supply the order: after a sort, SKIP LOCKED has locked every candidate.

function lockRuns(tx: Transaction, { groupId, fromId }: Look, limit: number): Promise<StoredRun[]> {
  return selectRuns(
    tx,
    "fresh",
    sql`fresh_runs r FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} AND last_id >= ${fromId}
    ORDER BY last_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

async function lockFromRuns(tx: Transaction, look: Look, limit: number): Promise<Delivery[]> {
  const guess = Math.ceil(limit / USUAL_RUN) + 1;
  const runs = await lockRuns(tx, look, guess);
  const deliveries = deliveriesIn(runs, limit);
  const [last, lacking] = [runs[guess - 1], limit - deliveries.length];
  if (!last || lacking === 0) return deliveries;
  return deliveries.concat(deliveriesIn(await lockRuns(tx, { ...look, fromId: last.lastId + 1 }, lacking), lacking));
}

/** Lowest id first. */
export async function lockFresh(tx: Transaction, look: Look, limit: number): Promise<Delivery[]> {
  const rows = sql`fresh d FORCE INDEX (PRIMARY) WHERE group_id = ${look.groupId} AND message_id >= ${look.fromId}
    ORDER BY message_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`;
  const [alone, inRuns] = await Promise.all([selectDeliveries(tx, "fresh", rows), lockFromRuns(tx, look, limit)]);
  return alone.length === 0 ? inRuns : alone.concat(inRuns).sort(byRef).slice(0, limit);
}

export type ReadyDetour = Pick<Delivery, "groupId" | "messageId" | "dueAt">;

function readyDetours(groupId: number, now: number, limit: number, belowId?: number): Sql {
  const below = belowId === undefined ? sql`` : sql`AND message_id < ${belowId}`;
  return sql`detours d FORCE INDEX (by_ready) WHERE group_id = ${groupId} AND ready_at <= ${now} ${below}
    ORDER BY ready_at, message_id LIMIT ${limit}`;
}

/**
 * Oldest first, and without locks. A locking scan of this index keeps a lock on the entry after its range. That is the
 * next group's oldest, which that group's claims would then pass over.
 */
export function readReadyDetours(
  tx: Transaction,
  groupId: number,
  now: number,
  limit: number,
  belowId?: number,
): Promise<ReadyDetour[]> {
  return tx.query(sql`SELECT group_id AS groupId, message_id AS messageId, ready_at AS dueAt
    FROM ${readyDetours(groupId, now, limit, belowId)}`);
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
