import type { Reason } from "../../contract/look/reasons.ts";
import type { ReleaseGroup } from "../../contract/look/releases.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** A verdict, or `doubtful`: an unknown one that keeps the whole release from being healthy. */
export type Finding = ReleaseGroup["verdict"] | "doubtful";

export interface GroupFinding {
  releaseId: number;
  groupId: number;
  /** A row outlives its group, so it keeps the names. */
  topic: string;
  group: string;
  deleted: boolean;
  finding: Finding;
}

/** Version 0.1 stored none of the optional fields. */
export interface Comparison extends Pick<ReleaseGroup, "before" | "after" | "newErrors" | "versions"> {
  risenErrors?: ReleaseGroup["risenErrors"];
  reasons?: Omit<Reason, "text">[];
  endedAt?: string | null;
}

export interface GroupComparison extends GroupFinding {
  comparison: Comparison;
}

/** What the judging remembers between two looks, as JSON. */
export interface WatchState {
  groupId: number;
  regressedAt: number | null;
  watch: string | null;
  baselines: string | null;
}

const FINDING = sql`r.release_id AS releaseId, r.group_id AS groupId, COALESCE(r.topic_name, g.topic_name) AS topic,
  COALESCE(r.group_name, g.name) AS \`group\`, g.live IS NULL AS deleted, r.finding`;
const NAMED = sql`release_groups r LEFT JOIN topic_groups g ON g.id = r.group_id`;
const HAS_NAME = sql`COALESCE(r.topic_name, g.topic_name) IS NOT NULL`;

type Row = GroupFinding & { comparison: string };

function toComparison(row: Row): GroupComparison {
  return { ...row, deleted: !!row.deleted, comparison: JSON.parse(row.comparison) as Comparison };
}

export async function readFindings(
  db: Queryable,
  releaseIds: readonly number[],
  only?: Finding,
): Promise<GroupFinding[]> {
  const found = only ? sql`AND r.finding = ${only}` : sql``;
  const rows = await db.query<GroupFinding>(
    sql`SELECT ${FINDING} FROM ${NAMED} WHERE r.release_id IN (${releaseIds}) AND ${HAS_NAME} ${found}`,
  );
  return rows.map((row) => ({ ...row, deleted: !!row.deleted }));
}

export async function readComparisons(
  db: Queryable,
  releaseId: number,
  groupIds: readonly number[],
): Promise<GroupComparison[]> {
  const rows = await db.query<Row>(
    sql`SELECT ${FINDING}, r.comparison FROM ${NAMED} WHERE r.release_id = ${releaseId} AND r.group_id IN (${groupIds})`,
  );
  return rows.map(toComparison);
}

/** The live groups that regressed in a release that is still watched, the oldest release first. */
export async function readRegressions(db: Queryable): Promise<(GroupComparison & { name: string; at: number })[]> {
  const rows = await db.query<Row & { name: string; at: number }>(sql`SELECT ${FINDING}, r.comparison, m.name, m.at
    FROM releases m STRAIGHT_JOIN release_groups r ON r.release_id = m.id
    STRAIGHT_JOIN topic_groups g ON g.id = r.group_id AND g.live = 1
    WHERE m.settled = 0 AND r.finding = 'regressed' ORDER BY m.at`);
  return rows.map((row) => ({ ...row, ...toComparison(row) }));
}

export function readWatchStates(db: Queryable, releaseId: number, groupIds: readonly number[]): Promise<WatchState[]> {
  return db.query(sql`SELECT group_id AS groupId, regressed_at AS regressedAt, watch, baselines FROM release_groups
    WHERE release_id = ${releaseId} AND group_id IN (${groupIds})`);
}

/** Null `baselines` leave the stored ones as they are. */
export function writeComparisons(
  tx: Transaction,
  rows: readonly (Omit<GroupComparison, "deleted"> & WatchState)[],
): void {
  tx.deferInsert(
    sql`INSERT INTO release_groups (release_id,group_id,topic_name,group_name,finding,comparison,regressed_at,watch,baselines)`,
    rows.map((row) => [
      row.releaseId,
      row.groupId,
      row.topic,
      row.group,
      row.finding,
      JSON.stringify(row.comparison),
      row.regressedAt,
      row.watch,
      row.baselines,
    ]),
    sql`ON DUPLICATE KEY UPDATE finding = VALUES(finding), comparison = VALUES(comparison), watch = VALUES(watch),
      regressed_at = VALUES(regressed_at), baselines = COALESCE(VALUES(baselines), baselines)`,
  );
}

export function deleteComparisons(tx: Transaction, releaseId: number, groupIds: readonly number[]): void {
  if (groupIds.length > 0)
    tx.defer(sql`DELETE FROM release_groups WHERE release_id = ${releaseId} AND group_id IN (${groupIds})`);
}
