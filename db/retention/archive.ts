import { zeroCounts } from "../../domain/counts.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { selectDeliveries } from "../queue/delivery-rows.ts";
import { appendToLedger } from "../queue/ledger.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql } from "../sql.ts";

/** The kinds of delivery that age moves to the archive. A plain success is a row of `succeeded`; the rest are detours. */
export const SHELVES = ["plainSuccess", "succeeded", "cancelled"] as const;
export type Shelf = (typeof SHELVES)[number];

/** The deliveries between two ids that finished at or before `cutoff`. */
export interface DueRange {
  groupId: number;
  firstId: number;
  lastId: number;
  cutoff: number;
}

export interface Stretch {
  rows: number;
  lastId: number | null;
  lastPublishedAt: number | null;
  due: number;
  firstDueId: number | null;
  lastDueId: number | null;
  /** The earliest finish among those that are not due. */
  nextFinishedAt: number | null;
}

function rowsOn(shelf: Shelf, groupId: number): Sql {
  return shelf === "plainSuccess"
    ? sql`succeeded d FORCE INDEX (PRIMARY) WHERE d.group_id = ${groupId}`
    : sql`detours d FORCE INDEX (by_state) WHERE d.group_id = ${groupId} AND d.state = ${shelf}`;
}

function dueRowsOn(shelf: Shelf, { groupId, firstId, lastId, cutoff }: DueRange): Sql {
  return sql`${rowsOn(shelf, groupId)} AND d.message_id BETWEEN ${firstId} AND ${lastId} AND d.changed_at <= ${cutoff}`;
}

/** Sums up the next `limit` rows in id order, without locking or fetching them. */
export async function readStretch(
  db: Queryable,
  shelf: Shelf,
  { groupId, afterId, cutoff, limit }: { groupId: number; afterId: number; cutoff: number; limit: number },
): Promise<Stretch> {
  const [stretch] = await db.query<Stretch>(sql`SELECT s.*, m.published_at AS lastPublishedAt FROM (
      SELECT COUNT(*) AS \`rows\`, MAX(id) AS lastId, COALESCE(SUM(due), 0) AS due, MIN(IF(due, id, NULL)) AS firstDueId,
        MAX(IF(due, id, NULL)) AS lastDueId, MIN(IF(due, NULL, changed_at)) AS nextFinishedAt
      FROM (SELECT d.message_id AS id, d.changed_at, d.changed_at <= ${cutoff} AS due
        FROM ${rowsOn(shelf, groupId)} AND d.message_id > ${afterId} ORDER BY d.message_id LIMIT ${limit}) page
    ) s LEFT JOIN messages m ON m.id = s.lastId`);
  return stretch as Stretch;
}

/** A row came into the range between copying and deleting it. The transaction must not commit. */
export class RangeChanged extends Error {}

/** Moves the rows inside the database: nearly every delivery leaves this way, so none of them is fetched. */
export async function archivePlainSuccesses(tx: Transaction, range: DueRange, now: number): Promise<void> {
  const rows = dueRowsOn("plainSuccess", range);
  const [copied, deleted] = await Promise.all([
    tx.run(sql`INSERT INTO archive (group_id, message_id, state, due_at, changed_at, attempts, turns, events, generation,
        lease_id, leased_at, attempted_at, consumer, version, archived_at)
      SELECT d.group_id, d.message_id, 'succeeded', d.due_at, d.changed_at, 1, 1, 0, 0,
        d.lease_id, d.leased_at, d.changed_at, d.consumer, d.version, ${now} FROM ${rows} FOR UPDATE`),
    tx.run(sql`DELETE d FROM ${rows}`),
  ]);
  // The copied rows are locked, so they are among the deleted ones; READ COMMITTED does not lock the gaps between them.
  if (deleted.affectedRows !== copied.affectedRows) throw new RangeChanged();
  if (copied.affectedRows === 0) return;
  const counts = { ...zeroCounts(), succeeded: -copied.affectedRows };
  appendToLedger(tx, [{ groupId: range.groupId, at: now, counts, activity: null }]);
}

export function readDueDetours(db: Queryable, shelf: Shelf, range: DueRange): Promise<Delivery[]> {
  return selectDeliveries(db, "detours", dueRowsOn(shelf, range));
}
