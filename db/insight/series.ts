import type { Queryable, Transaction } from "../session.ts";
import { replacing, type Sql, sql, trusted, wanted } from "../sql.ts";
import { addTally, detailOf, emptyTally, type StoredTally, TALLY_COUNTS, type Tally } from "./tally.ts";

/**
 * The step of rows that are not rolled up yet. A fold writes only these, and every reader adds them to the step that
 * it reads, so a row is written to each step once rather than twice a second.
 */
export const UNROLLED = 0;

export interface Bucket extends StoredTally {
  groupId: number;
}

/** A row of `series`. */
export interface Slot {
  step: number;
  at: number;
  groupId: number;
}

/** The buckets of one step that start in a range of time. */
export interface Span {
  step: number;
  from: number;
  to: number;
}

const FEW_GROUPS = 100;
const COUNTS = trusted(TALLY_COUNTS.map((count) => `s.${count}`).join(","));
const COLUMNS = sql`s.at, s.group_id AS groupId, ${COUNTS}`;

/** The rows of a table like `series`, called `s`, that belong to these groups and lie in the span. */
export function rowsInSpan(table: string, groupIds: readonly number[], { step, from, to }: Span): Sql {
  const within = sql`s.step IN (${UNROLLED}, ${step}) AND s.at >= ${from} AND s.at < ${to}`;
  return groupIds.length <= FEW_GROUPS
    ? sql`${trusted(table)} s FORCE INDEX (by_group) WHERE s.group_id IN (${groupIds}) AND ${within}`
    : sql`${trusted(table)} s FORCE INDEX (PRIMARY) WHERE ${within} AND s.group_id + 0 IN (${groupIds})`;
}

function bucketsAt(keys: readonly Slot[]): Sql {
  const rows = keys.map(({ step, at, groupId }) => [step, at, groupId]);
  return sql`${wanted(["step", "at", "group_id"], rows)} STRAIGHT_JOIN series s FORCE INDEX (PRIMARY)
    ON s.step = wanted.step AND s.at = wanted.at AND s.group_id = wanted.group_id`;
}

/** In no order. Two may have the same group and time. Without `detail` they have no durations or versions. */
export async function readBuckets(
  db: Queryable,
  groupIds: readonly number[],
  spans: readonly Span[],
  detail: boolean,
): Promise<Bucket[]> {
  const columns = detail ? sql`${COLUMNS}, s.detail` : COLUMNS;
  const rows = await Promise.all(
    spans.map((span) => db.query<Bucket>(sql`SELECT ${columns} FROM ${rowsInSpan("series", groupIds, span)}`)),
  );
  return ([] as Bucket[]).concat(...rows);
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
export async function addToSeries(
  tx: Transaction,
  additions: readonly (Slot & (Tally | StoredTally))[],
): Promise<void> {
  const sums = new Map<string, Slot & Tally>();
  const add = (addition: Slot & (Tally | StoredTally)): void => {
    const { step, at, groupId } = addition;
    const key = `${step}:${at}:${groupId}`;
    const sum = sums.get(key) ?? { step, at, groupId, ...emptyTally() };
    addTally(sum, addition);
    sums.set(key, sum);
  };
  additions.forEach(add);
  if (sums.size === 0) return;
  const stored = await tx.query<Slot & Bucket>(
    sql`SELECT s.step, ${COLUMNS}, s.detail FROM ${bucketsAt([...sums.values()])}`,
  );
  stored.forEach(add);
  tx.deferInsert(
    trusted(`INSERT INTO series (step,at,group_id,${TALLY_COUNTS.join(",")},detail)`),
    [...sums.values()].map((sum) => [
      sum.step,
      sum.at,
      sum.groupId,
      ...TALLY_COUNTS.map((count) => sum[count]),
      detailOf(sum),
    ]),
    replacing(...TALLY_COUNTS, "detail"),
  );
}

/** Removes and returns the oldest rows that are not rolled up. Only under `tryLockInsight`. */
export async function takeUnrolled(tx: Transaction, before: number, limit: number): Promise<Bucket[]> {
  const buckets = await tx.query<
    Slot & Bucket
  >(sql`SELECT s.step, ${COLUMNS}, s.detail FROM series s FORCE INDEX (PRIMARY)
    WHERE s.step = ${UNROLLED} AND s.at < ${before} ORDER BY s.at LIMIT ${limit}`);

  if (buckets.length > 0) tx.defer(sql`DELETE s FROM ${bucketsAt(buckets)}`);
  return buckets;
}
