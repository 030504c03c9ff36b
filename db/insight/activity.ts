import type { Activity, ActivityEntry } from "../../domain/activity.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

/** An entry may name a thousand causes. This is a few thousand, which the node adds up without keeping requests waiting. */
const MOST_BYTES = 512 * 1024;

/** Whoever holds this is the only writer of the series. False if another node has it. */
export async function tryLockInsight(tx: Transaction): Promise<boolean> {
  return (await tx.query(sql`SELECT id FROM insight_lock WHERE id = 2 FOR UPDATE SKIP LOCKED`)).length > 0;
}

export async function hasActivity(db: Queryable): Promise<boolean> {
  return (await db.query(sql`SELECT id FROM activity ORDER BY id LIMIT 1`)).length > 0;
}

/**
 * Removes committed entries, and returns those of live groups. They go by their ids, never by a range, because one
 * with a lower id may commit at any moment. Only under `tryLockInsight`.
 */
export async function takeActivity(
  tx: Transaction,
  limit: number,
): Promise<{ entries: ActivityEntry[]; more: boolean }> {
  const sizes = await tx.query<{ id: number; bytes: number | null }>(
    sql`SELECT id, LENGTH(activity) AS bytes FROM activity ORDER BY id LIMIT ${limit}`,
  );
  const ids: number[][] = [];
  let bytes = 0;
  for (const size of sizes) {
    if (bytes < MOST_BYTES) ids.push([size.id]);
    bytes += size.bytes ?? 0;
  }
  if (ids.length === 0) return { entries: [], more: false };
  const taken = sql`${wanted(["id"], ids)} STRAIGHT_JOIN activity a FORCE INDEX (PRIMARY) ON a.id = wanted.id`;
  const rows = await tx.query<Omit<ActivityEntry, "activity"> & { activity: string | null }>(
    sql`SELECT a.group_id AS groupId, a.at, a.growth, a.activity FROM ${taken}
      STRAIGHT_JOIN topic_groups g FORCE INDEX (PRIMARY) ON g.id = a.group_id AND g.live = 1`,
  );
  tx.defer(sql`DELETE a FROM ${taken}`);
  const entries = rows.map((row) => ({ ...row, activity: JSON.parse(row.activity ?? "{}") as Activity }));
  return { entries, more: sizes.length === limit || ids.length < sizes.length };
}

/** When the oldest change that the series lack was made; null if they lack none. */
export async function readOldestUnfoldedAt(db: Queryable): Promise<number | null> {
  const [row] = await db.query<{ at: number | null }>(sql`SELECT MIN(at) AS at FROM (
    (SELECT at FROM ledger ORDER BY id LIMIT 1) UNION ALL (SELECT at FROM activity ORDER BY id LIMIT 1)) oldest`);
  return row?.at ?? null;
}

export async function hasMoreActivityThan(db: Queryable, count: number): Promise<boolean> {
  return (await db.query(sql`SELECT id FROM activity ORDER BY id LIMIT 1 OFFSET ${count}`)).length > 0;
}

export function appendActivity(tx: Transaction, entries: readonly ActivityEntry[]): void {
  tx.deferInsert(
    sql`INSERT INTO activity (group_id,at,growth,activity)`,
    entries.map(({ groupId, at, growth, activity }) => [groupId, at, growth, JSON.stringify(activity)]),
  );
}
