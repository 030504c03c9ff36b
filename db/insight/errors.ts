import { and, eq, inArray } from "drizzle-orm";
import type { DeliveryRef } from "../../domain/delivery.ts";
import { errorNotes } from "../schema/insight.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, sql, wanted } from "../sql.ts";
import { rowsInSpan, type Span } from "./series.ts";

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
}

export interface ErrorBucket extends ErrorRef {
  at: number;
  failures: number;
}

export type NoteRow = typeof errorNotes.$inferSelect;

const ERROR_COLUMNS = sql`e.group_id AS groupId, e.fingerprint, e.failures, e.dead, e.first_seen_at AS firstSeenAt,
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

/** A row without a sample did not occur: it only moves dead letters, and leaves the times alone. The first sample stays. */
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
    sql``,
  );
  tx.deferInsert(
    sql`INSERT INTO error_samples (group_id,fingerprint,sample)`,
    occurred.map((row) => [row.groupId, row.fingerprint, row.sample]),
    sql`ON DUPLICATE KEY UPDATE group_id = group_id`,
  );
}

export function addToErrorSeries(tx: Transaction, rows: readonly (ErrorBucket & { step: number })[]): void {
  tx.deferInsert(
    sql`INSERT INTO error_series (step,at,group_id,fingerprint,failures)`,
    rows.map((row) => [row.step, row.at, row.groupId, row.fingerprint, row.failures]),
    sql`ON DUPLICATE KEY UPDATE failures = failures + VALUES(failures)`,
  );
}

function failuresIn(groupIds: readonly number[], span: Span): Sql {
  return sql`SELECT s.group_id, s.fingerprint, SUM(s.failures) AS failures FROM ${rowsInSpan("error_series", groupIds, span)}
    GROUP BY s.group_id, s.fingerprint`;
}

/** Causes with their failures in the span, leaving out those with none; or, without a span, with all their failures. */
function causesIn(groupIds: readonly number[], span: Span | null): Sql {
  return span
    ? sql`(SELECT e.group_id, e.fingerprint, f.failures, e.dead, e.first_seen_at, e.last_seen_at
        FROM (${failuresIn(groupIds, span)}) f
        STRAIGHT_JOIN error_groups e ON e.group_id = f.group_id AND e.fingerprint = f.fingerprint) e`
    : sql`(SELECT * FROM error_groups WHERE group_id IN (${groupIds})) e`;
}

/** A page of causes, each with a row for every group of its topic that has it. The most dead come first. */
export function readErrorPage(
  db: Queryable,
  groupIds: readonly number[],
  { span, onlyDead, offset, limit }: { span: Span | null; onlyDead: boolean; offset: number; limit: number },
): Promise<ErrorRow[]> {
  return db.query<ErrorRow>(sql`SELECT ${ERROR_COLUMNS} FROM (
      SELECT summed.*, DENSE_RANK() OVER (ORDER BY all_dead DESC, all_failures DESC, topic_id, fingerprint) AS place FROM (
        SELECT e.*, g.topic_id, SUM(e.dead) OVER cause AS all_dead, SUM(e.failures) OVER cause AS all_failures
        FROM ${causesIn(groupIds, span)} STRAIGHT_JOIN topic_groups g ON g.id = e.group_id
        WHERE e.dead > 0 OR (e.failures > 0 AND NOT ${onlyDead})
        WINDOW cause AS (PARTITION BY g.topic_id, e.fingerprint)) summed
    ) e WHERE place > ${offset} AND place <= ${offset + limit} ORDER BY place, e.dead DESC, e.failures DESC`);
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

/** Each group's cause with the most dead letters, and its dead letters in all. Causes that the team ignores are left out. */
export function readDeadliestErrors(
  db: Queryable,
  groupIds: readonly number[],
): Promise<(ErrorRow & { allDead: number })[]> {
  return db.query(sql`SELECT ${ERROR_COLUMNS}, e.all_dead AS allDead FROM (
      SELECT e.*, SUM(e.dead) OVER (PARTITION BY e.group_id) AS all_dead, ${placeBy(sql`e.dead`)} AS place
      FROM error_groups e STRAIGHT_JOIN topic_groups g ON g.id = e.group_id
      LEFT JOIN error_notes n ON n.topic_id = g.topic_id AND n.fingerprint = e.fingerprint
      WHERE e.group_id IN (${groupIds}) AND e.dead > 0 AND NOT (n.status <=> 'ignored')
    ) e WHERE place = 1`);
}

/** Failures of these fingerprints, summed over each topic's groups, in steps of `stepMs` from the span's start. */
export function readErrorTrends(
  db: Queryable,
  groupIds: readonly number[],
  fingerprints: readonly string[],
  span: Span,
  stepMs: number,
): Promise<{ topicId: number; fingerprint: string; place: number; failures: number }[]> {
  return db.query(sql`SELECT (SELECT topic_id FROM topic_groups WHERE id = s.group_id) AS topicId, s.fingerprint,
      (s.at - ${span.from}) DIV ${stepMs} AS place, SUM(s.failures) AS failures
    FROM ${rowsInSpan("error_series", groupIds, span)} AND s.fingerprint IN (${fingerprints}) GROUP BY 1, 2, 3`);
}

/** By `errorKey`. */
export async function readSamples(db: Queryable, refs: readonly ErrorRef[]): Promise<Map<string, string>> {
  if (refs.length === 0) return new Map();
  const rows = await db.query<ErrorRef & { sample: string }>(
    sql`SELECT group_id AS groupId, fingerprint, sample FROM error_samples FORCE INDEX (PRIMARY) WHERE ${anyOf(refs)}`,
  );
  return new Map(rows.map((row) => [errorKey(row), row.sample]));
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

/** The start of each delivery's latest error. */
export function readLastErrors(
  db: Queryable,
  refs: readonly DeliveryRef[],
  characters: number,
): Promise<(DeliveryRef & { error: string | null })[]> {
  const pairs = refs.map(({ messageId, groupId }) => [messageId, groupId]);
  return db.query(sql`SELECT wanted.message_id AS messageId, wanted.group_id AS groupId,
    (SELECT LEFT(h.error, ${characters}) FROM history h FORCE INDEX (PRIMARY) WHERE h.message_id = wanted.message_id
      AND h.group_id = wanted.group_id AND h.error IS NOT NULL ORDER BY h.turn DESC, h.seq DESC LIMIT 1) AS error
    FROM ${wanted(["message_id", "group_id"], pairs)}`);
}

export async function readNotes(db: Queryable, topicIds: number[], fingerprints: string[]): Promise<NoteRow[]> {
  return await db.orm
    .select()
    .from(errorNotes)
    .where(and(inArray(errorNotes.topicId, topicIds), inArray(errorNotes.fingerprint, fingerprints)));
}

/** Changes only the fields given. */
export async function writeNote(
  tx: Transaction,
  { topicId, fingerprint, ...change }: Omit<NoteRow, "note" | "status"> & Partial<NoteRow>,
): Promise<NoteRow | undefined> {
  await tx.orm
    .insert(errorNotes)
    .values({ topicId, fingerprint, ...change, status: change.status ?? "open" })
    .onDuplicateKeyUpdate({ set: change });
  const [row] = await tx.orm
    .select()
    .from(errorNotes)
    .where(and(eq(errorNotes.topicId, topicId), eq(errorNotes.fingerprint, fingerprint)));
  return row;
}
