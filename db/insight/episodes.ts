import type { Queryable, Transaction } from "../session.ts";
import { replacing, sql } from "../sql.ts";
import type { Span } from "./series.ts";
import type { GroupChoice } from "./watched-groups.ts";

export interface EpisodeRow {
  id: number;
  groupId: number;
  startedAt: number;
  endedAt: number | null;
  /** JSON, which only the judging reads. */
  detail: string;
}

export interface NamedEpisodeRow extends EpisodeRow {
  topicName: string;
  name: string;
}

const COLUMNS = sql`e.id, e.group_id AS groupId, e.started_at AS startedAt, e.ended_at AS endedAt, e.detail`;

/** Whoever holds this is the only writer of episodes. False if another node has it. */
export async function tryLockEpisodes(tx: Transaction): Promise<boolean> {
  return (await tx.query(sql`SELECT id FROM insight_lock WHERE id = 3 FOR UPDATE SKIP LOCKED`)).length > 0;
}

/** The groups with an open episode, and those with at least this many failures in the span. */
export function readTroubledGroups(
  db: Queryable,
  span: Span,
  leastFailures: number,
): Promise<{ id: number; open: number }[]> {
  return db.query(sql`SELECT id, MAX(open) AS open FROM (
      SELECT group_id AS id, 0 AS open FROM error_series FORCE INDEX (PRIMARY) WHERE step = ${span.step} AND at >= ${span.from}
        GROUP BY group_id HAVING SUM(failures) >= ${leastFailures}
      UNION ALL SELECT group_id, 1 FROM episodes WHERE ended_at IS NULL
    ) troubled GROUP BY id`);
}

/** Those that are open or ended since a time, oldest first. */
export function readEpisodesSince(db: Queryable, groupIds: readonly number[], since: number): Promise<EpisodeRow[]> {
  return db.query(sql`SELECT ${COLUMNS} FROM episodes e
    WHERE e.group_id IN (${groupIds}) AND (e.ended_at IS NULL OR e.ended_at >= ${since}) ORDER BY e.id`);
}

/** A row without an id is new. */
export function writeEpisodes(
  tx: Transaction,
  rows: readonly (Omit<EpisodeRow, "id"> & { id: number | null })[],
): void {
  for (const isNew of [false, true]) {
    tx.deferInsert(
      sql`INSERT INTO episodes (id,group_id,started_at,ended_at,detail)`,
      rows
        .filter(({ id }) => (id === null) === isNew)
        .map(({ id, groupId, startedAt, endedAt, detail }) => [id, groupId, startedAt, endedAt, detail]),
      replacing("ended_at", "detail"),
    );
  }
}

export interface EpisodeChoice extends GroupChoice {
  /** Those that overlap this range. */
  from?: number;
  to?: number;
  open?: boolean;
  /** Those that come after this one in the list. */
  after?: { at: number; id: number };
}

/** Those of live groups, the latest first. */
export function readEpisodes(db: Queryable, choice: EpisodeChoice, limit: number): Promise<NamedEpisodeRow[]> {
  const { topics, groups, from, to, open, after } = choice;
  const conditions = [
    topics && sql`g.topic_name IN (${topics})`,
    groups && sql`g.name IN (${groups})`,
    from !== undefined && sql`(e.ended_at IS NULL OR e.ended_at >= ${from})`,
    to !== undefined && sql`e.started_at < ${to}`,
    open !== undefined && (open ? sql`e.ended_at IS NULL` : sql`e.ended_at IS NOT NULL`),
    after && sql`(e.started_at < ${after.at} OR (e.started_at = ${after.at} AND e.id < ${after.id}))`,
  ].reduce<ReturnType<typeof sql>>((all, one) => (one ? sql`${all} AND ${one}` : all), sql`g.live = 1`);
  return db.query(sql`SELECT ${COLUMNS}, g.topic_name AS topicName, g.name FROM episodes e
    JOIN topic_groups g ON g.id = e.group_id WHERE ${conditions} ORDER BY e.started_at DESC, e.id DESC LIMIT ${limit}`);
}
