import type { Queryable, Transaction } from "../session.ts";
import { replacing, type Sql, sql, trusted, wanted } from "../sql.ts";
import { addDetail, detailOf } from "./detail.ts";
import { addTotals, COUNTERS, type Counters, emptyTotals, type Totals } from "./totals.ts";

/**
 * The step of rows that are not rolled up yet. A fold writes only these, and every reader adds them to the step that
 * it reads, so a row is written to each step once rather than twice a second.
 */
export const UNROLLED = 0;

/** The primary key of `series`. */
export interface BucketKey {
  step: number;
  at: number;
  groupId: number;
}

/** What one group did in one step of time. */
export interface Bucket extends BucketKey, Totals {}

/** The buckets of one step that start in a range of time. */
export interface Span {
  step: number;
  from: number;
  to: number;
}

interface BucketRow extends BucketKey, Counters {
  detail: string;
}

/** Up to this many groups are looked up one by one. For more, all groups' rows of the span are read. */
export const FEW_GROUPS = 100;
const COLUMNS = trusted(`s.step, s.at, s.group_id AS groupId, ${COUNTERS.map((name) => `s.${name}`)}, s.detail`);
const SUMS = trusted(COUNTERS.map((name) => `SUM(s.${name}) AS ${name}`).join(","));

/** The rows of a table like `series`, called `s`, that belong to these groups and lie in the span. */
export function rowsInSpan(table: string, groupIds: readonly number[], { step, from, to }: Span): Sql {
  const within = sql`s.step IN (${UNROLLED}, ${step}) AND s.at >= ${from} AND s.at < ${to}`;
  return groupIds.length <= FEW_GROUPS
    ? sql`${trusted(table)} s FORCE INDEX (by_group) WHERE s.group_id IN (${groupIds}) AND ${within}`
    : sql`${trusted(table)} s FORCE INDEX (PRIMARY) WHERE ${within} AND s.group_id + 0 IN (${groupIds})`;
}

function bucketsAt(keys: readonly BucketKey[]): Sql {
  const rows = keys.map(({ step, at, groupId }) => [step, at, groupId]);
  return sql`${wanted(["step", "at", "group_id"], rows)} STRAIGHT_JOIN series s FORCE INDEX (PRIMARY)
    ON s.step = wanted.step AND s.at = wanted.at AND s.group_id = wanted.group_id`;
}

export function emptyBucket({ step, at, groupId }: BucketKey): Bucket {
  return Object.assign(emptyTotals(), { step, at, groupId });
}

function toBucket(row: BucketRow): Bucket {
  const bucket = emptyBucket(row);
  for (const name of COUNTERS) bucket[name] = row[name];
  addDetail(bucket, row.detail, row.at);
  return bucket;
}

/** In no order. Two may have the same group and time. */
export async function readBuckets(
  db: Queryable,
  groupIds: readonly number[],
  spans: readonly Span[],
): Promise<Bucket[]> {
  const rows = await Promise.all(
    spans.map((span) => db.query<BucketRow>(sql`SELECT ${COLUMNS} FROM ${rowsInSpan("series", groupIds, span)}`)),
  );
  return rows.flat().map(toBucket);
}

export interface CounterSums extends Counters {
  groupId: number;
  /** The start of the step. */
  at: number;
}

/** The counters alone, summed by the database in steps of `stepMs` from the span's start. Oldest first. */
export function readCounterSums(
  db: Queryable,
  groupIds: readonly number[],
  span: Span,
  stepMs: number,
): Promise<CounterSums[]> {
  return db.query(sql`SELECT s.group_id AS groupId, s.at - (s.at - ${span.from}) % ${stepMs} AS at, ${SUMS}
    FROM ${rowsInSpan("series", groupIds, span)} GROUP BY 1, 2 ORDER BY 2`);
}

/** For each group that did anything in the span, about how many buckets of `finerMs` or less that filled. */
export async function readActiveGroups(
  db: Queryable,
  { step, from, to }: Span,
  finerMs = step,
): Promise<Map<number, number>> {
  const rows = await db.query<{ id: number; buckets: number }>(sql`SELECT group_id AS id,
      SUM(IF(step = ${UNROLLED}, 1, LEAST(published + succeeded + failed + 1, ${step / finerMs}))) AS buckets
    FROM series FORCE INDEX (PRIMARY) WHERE step IN (${UNROLLED}, ${step}) AND at >= ${from} AND at < ${to} GROUP BY group_id`);
  return new Map(rows.map(({ id, buckets }) => [id, buckets]));
}

/** Each group's counts less the changes that the series lack, so that in one snapshot the two agree exactly. */
export async function readFoldedLevels(
  view: Queryable,
  groupIds: readonly number[],
): Promise<Map<number, { due: number; backlog: number }>> {
  const rows = await view.query<{ id: number; due: number; backlog: number }>(sql`SELECT id, SUM(due) AS due,
    SUM(backlog) AS backlog FROM (
      SELECT group_id AS id, pending + processing AS due, pending + retrying AS backlog
        FROM group_counts WHERE group_id IN (${groupIds})
      UNION ALL SELECT group_id, -COALESCE(CAST(JSON_EXTRACT(activity, '$.dueGrowth') AS SIGNED), 0), -growth
        FROM activity WHERE group_id IN (${groupIds})
    ) parts GROUP BY id`);
  return new Map(rows.map(({ id, due, backlog }) => [id, { due, backlog }]));
}

/** Each group's backlog as the first span begins. The spans must cover all time since. */
export async function readBacklogs(
  db: Queryable,
  groupIds: readonly number[],
  spans: readonly Span[],
): Promise<Map<number, number>> {
  const parts = await Promise.all(
    [
      sql`SELECT group_id AS groupId, pending + retrying AS amount FROM group_counts WHERE group_id IN (${groupIds})`,
      sql`SELECT group_id AS groupId, -SUM(growth) AS amount FROM activity WHERE group_id IN (${groupIds}) GROUP BY group_id`,
      ...spans.map(
        (span) =>
          sql`SELECT s.group_id AS groupId, -SUM(s.growth) AS amount FROM ${rowsInSpan("series", groupIds, span)} GROUP BY s.group_id`,
      ),
    ].map((statement) => db.query<{ groupId: number; amount: number }>(statement)),
  );
  const backlogs = new Map<number, number>();
  for (const { groupId, amount } of parts.flat()) backlogs.set(groupId, (backlogs.get(groupId) ?? 0) + amount);
  return backlogs;
}

/** Only under `tryLockInsight`, since it reads, adds and writes back. */
export async function addToSeries(tx: Transaction, additions: readonly Bucket[]): Promise<void> {
  const sums = new Map<string, Bucket>();
  const add = (addition: Bucket): void => {
    const key = `${addition.step}:${addition.at}:${addition.groupId}`;
    sums.set(key, addTotals(sums.get(key) ?? emptyBucket(addition), addition));
  };
  additions.forEach(add);
  if (sums.size === 0) return;
  const stored = await tx.query<BucketRow>(sql`SELECT ${COLUMNS} FROM ${bucketsAt([...sums.values()])}`);
  stored.map(toBucket).forEach(add);
  tx.deferInsert(
    trusted(`INSERT INTO series (step,at,group_id,${COUNTERS},detail)`),
    [...sums.values()].map((sum) => [
      sum.step,
      sum.at,
      sum.groupId,
      ...COUNTERS.map((name) => sum[name]),
      detailOf(sum, sum.at),
    ]),
    replacing(...COUNTERS, "detail"),
  );
}

/** Removes and returns the oldest rows that are not rolled up. Only under `tryLockInsight`. */
export async function takeUnrolled(tx: Transaction, before: number, limit: number): Promise<Bucket[]> {
  const rows = await tx.query<BucketRow>(sql`SELECT ${COLUMNS} FROM series s FORCE INDEX (PRIMARY)
    WHERE s.step = ${UNROLLED} AND s.at < ${before} ORDER BY s.at LIMIT ${limit}`);
  if (rows.length > 0) tx.defer(sql`DELETE s FROM ${bucketsAt(rows)}`);
  return rows.map(toBucket);
}
