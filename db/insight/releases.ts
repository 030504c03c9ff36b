import { and, asc, desc, eq, gte, lt, lte, or } from "drizzle-orm";
import { releases } from "../schema/insight.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

export type ReleaseRow = typeof releases.$inferSelect;

export async function insertRelease(tx: Transaction, release: Omit<ReleaseRow, "id">): Promise<ReleaseRow> {
  const [{ insertId: id }] = await tx.orm.insert(releases).values(release);
  return { ...release, id };
}

export async function readRelease(db: Queryable, id: number): Promise<ReleaseRow | undefined> {
  const [row] = await db.orm.select().from(releases).where(eq(releases.id, id));
  return row;
}

/** Oldest first. */
export async function readReleasesBetween(db: Queryable, from: number, to: number): Promise<ReleaseRow[]> {
  return await db.orm
    .select()
    .from(releases)
    .where(and(gte(releases.at, from), lt(releases.at, to)))
    .orderBy(asc(releases.at), asc(releases.id));
}

/** Latest first. */
export async function readReleasesBefore(
  db: Queryable,
  position: { at: number; id: number } | undefined,
  limit: number,
): Promise<ReleaseRow[]> {
  return await db.orm
    .select()
    .from(releases)
    .where(
      position && or(lt(releases.at, position.at), and(eq(releases.at, position.at), lt(releases.id, position.id))),
    )
    .orderBy(desc(releases.at), desc(releases.id))
    .limit(limit);
}

/** Oldest first. */
export async function readDueReleases(db: Queryable, now: number): Promise<ReleaseRow[]> {
  return await db.orm
    .select()
    .from(releases)
    .where(and(eq(releases.settled, false), lte(releases.at, now), lte(releases.dueAt, now)))
    .orderBy(asc(releases.at));
}

/** True for one of those who ask while the release is due. The others find it not due until `until`. */
export async function claimRelease(db: Queryable, id: number, now: number, until: number): Promise<boolean> {
  return (
    (await db.run(sql`UPDATE releases SET due_at = ${until} WHERE id = ${id} AND due_at <= ${now}`)).affectedRows > 0
  );
}

/** False if the release is gone, or has been judged or reopened since it was read. */
export async function lockRelease(tx: Transaction, { id, revision }: ReleaseRow): Promise<boolean> {
  const rows = await tx.query(sql`SELECT id FROM releases WHERE id = ${id} AND revision = ${revision} FOR UPDATE`);
  return rows.length > 0;
}

export function markJudged(tx: Transaction, id: number, at: number, dueAt: number, settled: boolean): void {
  tx.defer(sql`UPDATE releases SET judged_at = ${at}, due_at = ${dueAt}, settled = ${settled}, revision = revision + 1
    WHERE id = ${id}`);
  if (settled) tx.defer(sql`UPDATE release_groups SET watch = NULL, baselines = NULL WHERE release_id = ${id}`);
}

/** Has these releases judged again from their start. What was found regressed by `keptUntil` stays so. */
export function reopenReleases(tx: Transaction, ids: readonly number[], keptUntil: number): void {
  tx.defer(sql`UPDATE releases SET judged_at = NULL, due_at = 0, revision = revision + 1 WHERE id IN (${ids})`);
  tx.defer(sql`UPDATE release_groups r STRAIGHT_JOIN topic_groups g ON g.id = r.group_id AND g.live = 1
    SET r.regressed_at = NULL WHERE r.release_id IN (${ids}) AND r.regressed_at > ${keptUntil}`);
}

export async function removeRelease(tx: Transaction, id: number): Promise<boolean> {
  const { affectedRows } = await tx.run(sql`DELETE FROM releases WHERE id = ${id}`);
  tx.defer(sql`DELETE FROM release_groups WHERE release_id = ${id}`);
  return affectedRows > 0;
}
