import type { Delivery, DeliveryRef } from "../../domain/delivery.ts";
import { selectDeliveries } from "../queue/delivery-rows.ts";
import { lockDeliveries, rowsAt } from "../queue/find-deliveries.ts";
import { deliveriesIn, selectRuns } from "../queue/runs.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql, trusted } from "../sql.ts";

/** The kinds of row that age moves to the archive. The first two are successes at the first attempt; the rest are detours. */
export const FINISHED_KINDS = ["plainSuccess", "successRun", "succeeded", "cancelled"] as const;
export type FinishedKind = (typeof FINISHED_KINDS)[number];

/** The rows between two ids that finished at or before `cutoff`. */
export interface DueRange {
  groupId: number;
  firstId: number;
  lastId: number;
  cutoff: number;
}

export interface PageSummary {
  rows: number;
  lastId: number | null;
  lastPublishedAt: number | null;
  due: number;
  firstDueId: number | null;
  lastDueId: number | null;
  /** The earliest finish among those that are not due. */
  nextFinishedAt: number | null;
}

function idOf(kind: FinishedKind): Sql {
  return trusted(kind === "successRun" ? "last_id" : "message_id");
}

function rowsOf(kind: FinishedKind, groupId: number): Sql {
  if (kind === "plainSuccess") return sql`succeeded d FORCE INDEX (PRIMARY) WHERE group_id = ${groupId}`;
  if (kind === "successRun") return sql`succeeded_runs r FORCE INDEX (PRIMARY) WHERE group_id = ${groupId}`;
  return sql`detours d FORCE INDEX (by_state) WHERE group_id = ${groupId} AND state = ${kind}`;
}

/** Sums up the next `limit` rows in id order, without locking or fetching them. */
export async function summarisePage(
  db: Queryable,
  kind: FinishedKind,
  { groupId, afterId, cutoff, limit }: { groupId: number; afterId: number; cutoff: number; limit: number },
): Promise<PageSummary> {
  const id = idOf(kind);
  const [summary] = await db.query<PageSummary>(sql`SELECT s.*, m.published_at AS lastPublishedAt FROM (
      SELECT COUNT(*) AS \`rows\`, MAX(id) AS lastId, COALESCE(SUM(due), 0) AS due, MIN(IF(due, id, NULL)) AS firstDueId,
        MAX(IF(due, id, NULL)) AS lastDueId, MIN(IF(due, NULL, changed_at)) AS nextFinishedAt
      FROM (SELECT ${id} AS id, changed_at, changed_at <= ${cutoff} AS due
        FROM ${rowsOf(kind, groupId)} AND ${id} > ${afterId} ORDER BY ${id} LIMIT ${limit}) page
    ) s LEFT JOIN messages m ON m.id = s.lastId`);
  return summary as PageSummary;
}

export async function lockDue(
  tx: Transaction,
  kind: FinishedKind,
  { groupId, firstId, lastId, cutoff }: DueRange,
): Promise<Delivery[]> {
  const rows = sql`${rowsOf(kind, groupId)} AND ${idOf(kind)} BETWEEN ${firstId} AND ${lastId} AND changed_at <= ${cutoff}`;
  if (kind === "plainSuccess") return selectDeliveries(tx, "succeeded", sql`${rows} ${tx.forUpdate}`);
  if (kind === "successRun") return deliveriesIn(await selectRuns(tx, "succeeded", sql`${rows} ${tx.forUpdate}`));
  // Locked by primary key, as actions do, so that neither deadlocks with the other.
  const locked = await lockDeliveries(tx, await selectDeliveries(tx, "detours", rows), ["detours"]);
  return locked.filter(({ state, changedAt }) => state === kind && changedAt <= cutoff);
}

/** Locks the group's oldest archived deliveries. `found` counts those too that another node holds. */
export async function lockOldArchived(
  tx: Transaction,
  groupId: number,
  cutoff: number,
  limit: number,
): Promise<{ found: number; locked: Delivery[] }> {
  const oldest = await tx.query<DeliveryRef>(sql`SELECT group_id AS groupId, message_id AS messageId
    FROM archive FORCE INDEX (by_age) WHERE group_id = ${groupId} AND archived_at <= ${cutoff} ORDER BY archived_at LIMIT ${limit}`);
  if (oldest.length === 0) return { found: 0, locked: [] };
  const rows = sql`${rowsAt("archive", oldest)} WHERE d.archived_at <= ${cutoff} FOR UPDATE SKIP LOCKED`;
  return { found: oldest.length, locked: await selectDeliveries(tx, "archive", rows) };
}
