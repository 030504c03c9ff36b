import type { Queryable } from "../session.ts";
import { type Sql, sql, trusted } from "../sql.ts";

/** What figures and verdicts need of a live group. Thousands are read at a time, so its settings are not parsed. */
export interface WatchedGroup {
  id: number;
  topicName: string;
  name: string;
  createdAt: number;
  paused: boolean;
  backfilling: boolean;
  /** It is not expected to keep a consumer: it has `expiresAfterMs`, or it `delays`. */
  temporary: boolean;
  /** A queue that has never had a consumer, where messages wait to expire into a dead-letter exchange. */
  delays: boolean;
  /** It has `deadLetter`, or a dead-letter exchange. */
  forwards: boolean;
  pausedUntil: number | null;
  breakerOpenedAt: number | null;
}

/** Whether its breaker or a consumer's `pauseMs` holds it. Both mean that the service behind it is failing. */
export function isHeld(
  { pausedUntil, breakerOpenedAt }: Pick<WatchedGroup, "pausedUntil" | "breakerOpenedAt">,
  now: number,
): boolean {
  return breakerOpenedAt !== null || (pausedUntil ?? 0) > now;
}

/** Each field that is given must hold. */
export interface GroupChoice {
  topics?: readonly string[] | null;
  groups?: readonly string[] | null;
}

/** Reading in pages lets other requests run between them. */
const PAGE_ROWS = 1000;

async function readPages<Row extends { id: number }>(db: Queryable, select: Sql): Promise<Row[]> {
  const rows: Row[] = [];
  for (let page: Row[] | undefined; !page || page.length === PAGE_ROWS; rows.push(...page))
    page = await db.query<Row>(sql`${select} AND id > ${rows.at(-1)?.id ?? 0} ORDER BY id LIMIT ${PAGE_ROWS}`);
  return rows;
}

function among(column: Sql, names: readonly string[] | null | undefined): Sql {
  return names ? sql`AND ${column} IN (${names})` : sql``;
}

const HAS_EXCHANGE = sql`JSON_EXTRACT(queue, '$.rules.deadLetter.exchange') IS NOT NULL`;
/** Of a row of `topic_groups`. */
export const FORWARDS = sql`(JSON_EXTRACT(settings, '$.deadLetter.topic') IS NOT NULL OR ${HAS_EXCHANGE})`;
const noneIn = (table: string): Sql =>
  sql`(SELECT 1 FROM ${trusted(table)} WHERE group_id = topic_groups.id LIMIT 1) IS NULL`;
const OLDEST_PRIORITIZED_EXPIRES = sql`COALESCE((SELECT expires_at IS NOT NULL FROM prioritized FORCE INDEX (PRIMARY)
  WHERE group_id = topic_groups.id LIMIT 1), TRUE)`;
/** A delivery with an expiry is never among the fresh ones. */
const DELAYS = sql`${HAS_EXCHANGE} AND ${noneIn("consumers")} AND ${noneIn("fresh")} AND ${noneIn("fresh_runs")}
  AND ${OLDEST_PRIORITIZED_EXPIRES} AND NOT (SELECT had_consumer FROM group_gates WHERE group_id = topic_groups.id)`;

async function readWhere(db: Queryable, condition: Sql): Promise<WatchedGroup[]> {
  const rows = await readPages<WatchedGroup>(
    db,
    sql`SELECT id, topic_name AS topicName, name, created_at AS createdAt, catch_up IS NOT NULL AS backfilling,
      JSON_UNQUOTE(JSON_EXTRACT(settings, '$.paused')) = 'true' AS paused, expires_after_ms IS NOT NULL AS temporary,
      ${FORWARDS} AS forwards, ${DELAYS} AS delays,
      paused_until AS pausedUntil, breaker_opened_at AS breakerOpenedAt
    FROM topic_groups WHERE live = 1 ${condition}`,
  );
  for (const row of rows) {
    row.temporary ||= row.delays;
    for (const flag of ["paused", "backfilling", "temporary", "forwards", "delays"] as const)
      row[flag] = Boolean(row[flag]);
  }
  return rows;
}

function chosen({ topics, groups }: GroupChoice): Sql {
  const ofTopics = topics
    ? sql`AND topic_id IN (SELECT t.id FROM topics t WHERE t.name IN (${topics}) AND t.live = 1)`
    : sql``;
  return sql`${ofTopics} ${among(sql`name`, groups)}`;
}

/** Oldest first. */
export function readWatchedGroups(db: Queryable, choice: GroupChoice): Promise<WatchedGroup[]> {
  return readWhere(db, chosen(choice));
}

export function readWatchedGroupsById(db: Queryable, ids: readonly number[]): Promise<WatchedGroup[]> {
  return readWhere(db, sql`AND id IN (${ids})`);
}

/** Of the chosen groups, those with one of these ids, and those that have unfinished work. */
export function readGroupsWithWork(
  db: Queryable,
  choice: GroupChoice,
  ids: readonly number[],
): Promise<WatchedGroup[]> {
  const hasWork = sql`EXISTS (SELECT 1 FROM group_counts c WHERE c.group_id = topic_groups.id AND c.pending + c.processing + c.retrying > 0)`;
  return readWhere(db, sql`${chosen(choice)} AND (id IN (${ids}) OR ${hasWork})`);
}

/** The live topics among these, or all of them. */
export function readLiveTopics(
  db: Queryable,
  names: readonly string[] | null,
): Promise<{ id: number; name: string }[]> {
  return readPages(db, sql`SELECT id, name FROM topics WHERE live = 1 ${among(sql`name`, names)}`);
}

export async function readTopicNames(db: Queryable, names: readonly string[] | null): Promise<string[]> {
  return (await readLiveTopics(db, names)).map(({ name }) => name);
}
