import type { Queryable } from "../session.ts";
import { type Sql, sql, trusted } from "../sql.ts";

const ROWS = 2000;

/** What the purge of a deleted group must also empty. Each has an index that starts with `group_id`. */
export const INSIGHT_TABLES = ["series", "error_series", "error_groups", "error_samples", "episodes"];

/** Resolves to true if any of the statements may have left rows. */
async function deleteSome(db: Queryable, statements: readonly Sql[]): Promise<boolean> {
  let more = false;
  for (const statement of statements)
    more = (await db.run(sql`${statement} LIMIT ${ROWS}`)).affectedRows === ROWS || more;
  return more;
}

export function pruneSeries(db: Queryable, cuts: readonly { step: number; before: number }[]): Promise<boolean> {
  return deleteSome(
    db,
    ["series", "error_series"].flatMap((table) =>
      cuts.map(
        ({ step, before }) => sql`DELETE FROM ${trusted(table)} WHERE step = ${step} AND at < ${before} ORDER BY at`,
      ),
    ),
  );
}

export function pruneEpisodes(db: Queryable, before: number): Promise<boolean> {
  return deleteSome(db, [sql`DELETE FROM episodes WHERE ended_at < ${before}`]);
}

export function pruneConsumers(db: Queryable, before: number): Promise<boolean> {
  return deleteSome(db, [sql`DELETE FROM consumers WHERE seen_at < ${before}`]);
}

/**
 * Forgets causes that have no dead letters and were last seen before a time, and what was kept about them. One stays
 * while its group's archive reaches back to its last dead letter, which could be restored.
 */
export function pruneErrors(db: Queryable, before: number): Promise<boolean> {
  return deleteSome(db, [
    sql`DELETE FROM error_groups WHERE last_seen_at < ${before} AND dead = 0 AND NOT EXISTS (
      SELECT 1 FROM archive a FORCE INDEX (by_age) WHERE a.group_id = error_groups.group_id
        AND a.archived_at <= GREATEST(error_groups.last_seen_at, COALESCE(error_groups.moved_at, 0)))`,
    sql`DELETE FROM error_samples WHERE NOT EXISTS (SELECT 1 FROM error_groups e
      WHERE e.group_id = error_samples.group_id AND e.fingerprint = error_samples.fingerprint)`,
    sql`DELETE FROM error_notes WHERE NOT EXISTS (SELECT 1 FROM topics t WHERE t.id = error_notes.topic_id AND t.live = 1)`,
  ]);
}
