import type { Delivery, Run } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";
import { NEVER_READY, selectDeliveries } from "./delivery-rows.ts";
import { deliveryIn, selectRuns } from "./runs.ts";

/** A first guess, which spares a claim from locking far more runs than it needs. */
const USUAL_RUN = 32;

// Each index is forced because it must supply the order: after a sort, SKIP LOCKED has locked every candidate.

function lockRuns(tx: Transaction, groupId: number, fromId: number, limit: number): Promise<Run[]> {
  return selectRuns(
    tx,
    sql`fresh_runs r FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} AND last_id >= ${fromId}
    ORDER BY last_id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

async function lockInRuns(tx: Transaction, groupId: number, fromId: number, limit: number): Promise<Delivery[]> {
  const deliveries: Delivery[] = [];
  const take = (runs: Run[]): void => {
    for (const run of runs)
      for (let id = run.firstId; id <= run.lastId && deliveries.length < limit; id++)
        deliveries.push(deliveryIn(run, id));
  };
  const guess = Math.ceil(limit / USUAL_RUN) + 1;
  const runs = await lockRuns(tx, groupId, fromId, guess);
  take(runs);
  const last = runs[guess - 1];
  if (last && deliveries.length < limit) take(await lockRuns(tx, groupId, last.lastId + 1, limit - deliveries.length));
  return deliveries;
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
    lockInRuns(tx, groupId, fromId, limit),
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

/** Deliveries that have become due or have expired. */
export function lockWoken(tx: Transaction, now: number, limit: number): Promise<Delivery[]> {
  return selectDeliveries(
    tx,
    "detours",
    sql`detours d FORCE INDEX (by_wake) WHERE wake_at <= ${now}
    ORDER BY wake_at LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

export async function readNextReadyAt(db: Queryable, groupId: number, now: number): Promise<number | null> {
  const [row] = await db.query<{ at: number }>(sql`SELECT ready_at AS at FROM detours FORCE INDEX (by_ready)
    WHERE group_id = ${groupId} AND ready_at > ${now} ORDER BY ready_at LIMIT 1`);
  return row && row.at !== NEVER_READY ? row.at : null;
}

export interface NextTimers {
  wakeAt: number | null;
  leaseExpiresAt: number | null;
}

export async function readNextTimers(db: Queryable): Promise<NextTimers> {
  const [row] = await db.query<NextTimers>(
    sql`SELECT (SELECT MIN(wake_at) FROM detours) AS wakeAt, (SELECT MIN(expires_at) FROM leases) AS leaseExpiresAt`,
  );
  return row ?? { wakeAt: null, leaseExpiresAt: null };
}
