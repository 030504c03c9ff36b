import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, sql } from "../sql.ts";
import { rowsInSpan, type Span } from "./series.ts";
import { FORWARDS } from "./watched-groups.ts";

const ARCHIVED_SEARCHED = 2000;

/** One cause in one group. */
export interface ErrorRef {
  groupId: number;
  fingerprint: string;
}

export interface ErrorRow extends ErrorRef {
  failures: number;
  dead: number;
  firstSeenAt: number;
  lastSeenAt: number;
}

export interface SampledError extends ErrorRow {
  sample?: string;
  title?: string;
}

interface SampleRow extends ErrorRef {
  sample: string;
  /** Null where release 0.1 stored the sample. */
  title: string | null;
  /** Whether its group forwards dead letters. */
  forwards: number | null;
}

export interface ErrorBucket extends ErrorRef {
  step: number;
  at: number;
  failures: number;
  died: number;
  firstAt: number;
  lastAt: number;
}

export const ERROR_COLUMNS = sql`e.group_id AS groupId, e.fingerprint, e.failures, e.dead, e.first_seen_at AS firstSeenAt,
  e.last_seen_at AS lastSeenAt`;

export function errorKey({ groupId, fingerprint }: ErrorRef): string {
  return `${groupId}:${fingerprint}`;
}

function anyOf(refs: readonly ErrorRef[]): Sql {
  return joined(
    refs.map(({ groupId, fingerprint }) => sql`(group_id = ${groupId} AND fingerprint = ${fingerprint})`),
    " OR ",
  );
}

/** A row without a sample did not occur: it only moves dead letters, and notes when. The first sample stays. */
export function addErrors(tx: Transaction, rows: readonly SampledError[]): void {
  const occurred = rows.filter(({ sample }) => sample !== undefined);
  const add = (some: readonly ErrorRow[], times: Sql): void =>
    tx.deferInsert(
      sql`INSERT INTO error_groups (group_id,fingerprint,failures,dead,first_seen_at,last_seen_at)`,
      some.map((row) => [row.groupId, row.fingerprint, row.failures, row.dead, row.firstSeenAt, row.lastSeenAt]),
      sql`ON DUPLICATE KEY UPDATE failures = failures + VALUES(failures), dead = dead + VALUES(dead) ${times}`,
    );
  add(
    occurred,
    sql`, first_seen_at = LEAST(first_seen_at, VALUES(first_seen_at)), last_seen_at = GREATEST(last_seen_at, VALUES(last_seen_at))`,
  );
  add(
    rows.filter(({ sample }) => sample === undefined),
    sql`, moved_at = GREATEST(COALESCE(moved_at, 0), VALUES(last_seen_at))`,
  );
  tx.deferInsert(
    sql`INSERT INTO error_samples (group_id,fingerprint,sample,title)`,
    occurred.map((row) => [row.groupId, row.fingerprint, row.sample, row.title]),
    sql`ON DUPLICATE KEY UPDATE group_id = group_id`,
  );
}

export function addToErrorSeries(tx: Transaction, rows: readonly ErrorBucket[]): void {
  tx.deferInsert(
    sql`INSERT INTO error_series (step,at,group_id,fingerprint,failures,died,first_at,last_at)`,
    rows.map((row) => [
      row.step,
      row.at,
      row.groupId,
      row.fingerprint,
      row.failures,
      row.died,
      row.firstAt,
      row.lastAt,
    ]),
    sql`ON DUPLICATE KEY UPDATE failures = failures + VALUES(failures), died = died + VALUES(died),
      first_at = LEAST(first_at, VALUES(first_at)), last_at = GREATEST(COALESCE(last_at, 0), VALUES(last_at))`,
  );
}

/** Causes with their failures in the span, leaving out those with none. */
function causesIn(groupIds: readonly number[], span: Span): Sql {
  return sql`(SELECT e.group_id, e.fingerprint, f.failures, e.dead, e.first_seen_at, e.last_seen_at
    FROM (SELECT s.group_id, s.fingerprint, SUM(s.failures) AS failures FROM ${rowsInSpan("error_series", groupIds, span)}
      AND s.failures > 0 GROUP BY s.group_id, s.fingerprint) f
    STRAIGHT_JOIN error_groups e ON e.group_id = f.group_id AND e.fingerprint = f.fingerprint) e`;
}

function placeBy(amount: Sql): Sql {
  return sql`ROW_NUMBER() OVER (PARTITION BY e.group_id ORDER BY ${amount} DESC, e.fingerprint)`;
}

/** Each group's commonest causes in the span, among those first seen at or after `newSince`. */
export function readTopErrors(
  db: Queryable,
  groupIds: readonly number[],
  span: Span,
  most: number,
  newSince = 0,
): Promise<ErrorRow[]> {
  return db.query<ErrorRow>(sql`SELECT ${ERROR_COLUMNS} FROM (
      SELECT e.*, ${placeBy(sql`e.failures`)} AS place FROM ${causesIn(groupIds, span)} WHERE e.first_seen_at >= ${newSince}
    ) e WHERE place <= ${most} ORDER BY e.group_id, place`);
}

/** The cause that made most of a group's dead letters in the span. */
export async function readDeadliestIn(db: Queryable, groupId: number, span: Span): Promise<ErrorRef | undefined> {
  const [row] = await db.query<ErrorRef>(sql`SELECT s.group_id AS groupId, s.fingerprint
    FROM ${rowsInSpan("error_series", [groupId], span)} AND s.died > 0
    GROUP BY s.group_id, s.fingerprint ORDER BY SUM(s.died) DESC, s.fingerprint LIMIT 1`);
  return row;
}

/**
 * Each group's cause with the most dead letters, when the oldest of those died, and the group's dead letters in all.
 * Causes that the team ignores are left out.
 */
export function readDeadliestErrors(
  db: Queryable,
  groupIds: readonly number[],
): Promise<(ErrorRow & { allDead: number; diedAt: number | null })[]> {
  return db.query(sql`SELECT ${ERROR_COLUMNS}, e.all_dead AS allDead,
      (SELECT changed_at FROM detours d FORCE INDEX (by_error) WHERE d.group_id = e.group_id AND d.fingerprint = e.fingerprint
        AND d.state = 'dead' ORDER BY d.group_id, d.fingerprint, d.state, d.message_id LIMIT 1) AS diedAt
    FROM (
      SELECT e.*, SUM(e.dead) OVER (PARTITION BY e.group_id) AS all_dead, ${placeBy(sql`e.dead`)} AS place
      FROM error_groups e STRAIGHT_JOIN topic_groups g ON g.id = e.group_id
      LEFT JOIN error_notes n ON n.topic_id = g.topic_id AND n.fingerprint = e.fingerprint
      WHERE e.group_id IN (${groupIds}) AND e.dead > 0 AND NOT (n.status <=> 'ignored')
    ) e WHERE place = 1`);
}

/** By `errorKey`. */
export async function readSamples(db: Queryable, refs: readonly ErrorRef[]): Promise<Map<string, SampleRow>> {
  if (refs.length === 0) return new Map();
  const rows = await db.query<SampleRow>(
    sql`SELECT group_id AS groupId, fingerprint, sample, title,
      (SELECT ${FORWARDS} FROM topic_groups WHERE id = group_id) AS forwards FROM error_samples FORCE INDEX (PRIMARY) WHERE ${anyOf(refs)}`,
  );
  return new Map(rows.map((row) => [errorKey(row), row]));
}

/** One cause in each of these groups that has it, those with the most dead letters first. */
export function readCause(db: Queryable, groupIds: readonly number[], fingerprint: string): Promise<ErrorRow[]> {
  return db.query<ErrorRow>(sql`SELECT ${ERROR_COLUMNS} FROM error_groups e
    WHERE e.group_id IN (${groupIds}) AND e.fingerprint = ${fingerprint} ORDER BY e.dead DESC, e.failures DESC, e.group_id`);
}

/** For each cause, the newest dead letter, or else the newest delivery in another state, whose last error it is. */
export async function readExampleIds(db: Queryable, refs: readonly ErrorRef[]): Promise<Map<string, number | null>> {
  if (refs.length === 0) return new Map();
  const causes = refs.map(
    ({ groupId, fingerprint }) => sql`SELECT ${groupId} AS groupId, ${fingerprint} AS fingerprint`,
  );
  const newest = ["dead", "retrying", "pending", "succeeded"].map(
    (state) => sql`(SELECT message_id FROM detours d FORCE INDEX (by_error) WHERE d.group_id = c.groupId
      AND d.fingerprint = CAST(c.fingerprint AS BINARY) AND d.state = ${state} ORDER BY d.message_id DESC LIMIT 1)`,
  );
  const rows = await db.query<ErrorRef & { id: number | null }>(
    sql`SELECT c.groupId, c.fingerprint, COALESCE(${newest}) AS id FROM (${joined(causes, " UNION ALL ")}) c`,
  );
  return new Map(rows.map((row) => [errorKey(row), row.id]));
}

/** The same among the last that its group archived, where a forwarded dead letter goes at once. */
export async function readArchivedExampleId(db: Queryable, { groupId, fingerprint }: ErrorRef): Promise<number | null> {
  const [row] = await db.query<{ id: number }>(sql`SELECT message_id AS id FROM (
      SELECT message_id, fingerprint FROM archive FORCE INDEX (by_age) WHERE group_id = ${groupId}
      ORDER BY archived_at DESC LIMIT ${ARCHIVED_SEARCHED}
    ) newest WHERE fingerprint = ${fingerprint} ORDER BY message_id DESC LIMIT 1`);
  return row?.id ?? null;
}
