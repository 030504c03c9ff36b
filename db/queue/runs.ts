import { type Delivery, type DeliveryRef, type Run, refKey } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, sql, trusted, wanted } from "../sql.ts";
import { columnOf, type Field } from "./delivery-fields.ts";
import { fromRow } from "./delivery-rows.ts";

/** Each of these tables has a twin, `fresh_runs` and `succeeded_runs`, where one row stands for a run of deliveries. */
export const RUN_TABLES = ["fresh", "succeeded"] as const;
export type RunTable = (typeof RUN_TABLES)[number];

/** A run with what its deliveries have in common. */
export interface StoredRun extends Run {
  common: Delivery;
}

/** Part of the stored format: a search for a message's run looks no further ahead than this. */
export const LONGEST_RUN = 250;

const RANGES_PER_QUERY = 500;

const FIELDS: Record<RunTable, Field[]> = {
  fresh: ["groupId", "dueAt", "responseBytes"],
  succeeded: ["groupId", "dueAt", "changedAt", "leaseId", "leasedAt", "consumer", "version"],
};

export function runsOf(table: RunTable): Sql {
  return trusted(`${table}_runs`);
}

/** `from` is all that follows FROM, and calls the table `r`. */
export async function selectRuns(db: Queryable, table: RunTable, from: Sql): Promise<StoredRun[]> {
  const columns = trusted(FIELDS[table].map((field) => `r.${columnOf(field)} AS ${field}`).join(","));
  const rows = await db.query<Delivery & Run>(
    sql`SELECT r.first_id AS firstId, r.last_id AS lastId, ${columns} FROM ${from}`,
  );
  return rows.map(({ firstId, lastId, ...row }) => ({ firstId, lastId, common: fromRow(table, row) }));
}

export function deliveryIn(run: StoredRun, messageId: number): Delivery {
  const delivery = { ...run.common };
  delivery.messageId = messageId;
  delivery.run = run;
  return delivery;
}

/** The first `limit` deliveries of these runs. */
export function deliveriesIn(runs: readonly StoredRun[], limit = Number.POSITIVE_INFINITY): Delivery[] {
  const deliveries: Delivery[] = [];
  for (const run of runs)
    for (let id = run.firstId; id <= run.lastId && deliveries.length < limit; id++)
      deliveries.push(deliveryIn(run, id));
  return deliveries;
}

export function insertRuns(tx: Transaction, table: RunTable, runs: readonly StoredRun[]): void {
  if (runs.length === 0) return;
  const fields = FIELDS[table];
  tx.deferInsert(
    sql`INSERT INTO ${runsOf(table)} (first_id,last_id,${trusted(fields.map(columnOf).join(","))})`,
    runs.map(({ firstId, lastId, common }) => [firstId, lastId, ...fields.map((field) => common[field])]),
  );
}

/** Takes deliveries out of their locked runs. What is left before and between them becomes runs of its own. */
export function removeFromRuns(tx: Transaction, table: RunTable, sorted: readonly Delivery[]): void {
  const pieces: StoredRun[] = [];
  const emptied: [groupId: number, lastId: number][] = [];
  for (const [index, { groupId, messageId, run }] of sorted.entries()) {
    const { firstId, lastId, common } = run as StoredRun;
    const previous = sorted[index - 1];
    const keptFrom = previous?.run === run ? previous.messageId + 1 : firstId;
    if (keptFrom < messageId) pieces.push({ firstId: keptFrom, lastId: messageId - 1, common });
    if (sorted[index + 1]?.run === run) continue;
    if (messageId === lastId) emptied.push([groupId, lastId]);
    else {
      tx.defer(
        sql`UPDATE ${runsOf(table)} SET first_id = ${messageId + 1} WHERE group_id = ${groupId} AND last_id = ${lastId}`,
      );
    }
  }
  for (const [groupId, lastId] of emptied)
    tx.defer(sql`DELETE FROM ${runsOf(table)} WHERE group_id = ${groupId} AND last_id = ${lastId}`);
  insertRuns(tx, table, pieces);
}

/** Both lists are by group and id. */
function findInRuns(runs: readonly StoredRun[], sorted: readonly DeliveryRef[]): Delivery[] {
  let index = 0;
  return sorted.flatMap(({ groupId, messageId }) => {
    let run = runs[index];
    while (run && (run.common.groupId - groupId || run.lastId - messageId) < 0) run = runs[++index];
    return run?.common.groupId === groupId && run.firstId <= messageId ? deliveryIn(run, messageId) : [];
  });
}

/** Those of the deliveries that are in runs. `sorted` is by group and id, and so is the result. */
export async function readInRuns(db: Queryable, table: RunTable, sorted: readonly DeliveryRef[]): Promise<Delivery[]> {
  const ranges: { groupId: number; low: number; high: number }[] = [];
  for (const { groupId, messageId } of sorted) {
    const [last, high] = [ranges.at(-1), messageId + LONGEST_RUN - 1];
    if (last?.groupId === groupId && messageId <= last.high) last.high = high;
    else ranges.push({ groupId, low: messageId, high });
  }
  const reads: Promise<StoredRun[]>[] = [];
  while (ranges.length > 0) {
    const within = ranges
      .splice(0, RANGES_PER_QUERY)
      .map(({ groupId, low, high }) => sql`group_id = ${groupId} AND last_id BETWEEN ${low} AND ${high}`);
    const from = sql`${runsOf(table)} r FORCE INDEX (PRIMARY) WHERE ${joined(within, " OR ")}`;
    reads.push(selectRuns(db, table, sql`${from} ORDER BY group_id, last_id`));
  }
  return findInRuns((await Promise.all(reads)).flat(), sorted);
}

/** The same, with their runs locked. */
export async function lockInRuns(
  tx: Transaction,
  table: RunTable,
  sorted: readonly DeliveryRef[],
): Promise<Delivery[]> {
  const seen = await readInRuns(tx, table, sorted);
  if (seen.length === 0) return [];
  const keys = [...new Set(seen.map(({ run }) => run as StoredRun))].map((run) => [run.common.groupId, run.lastId]);
  const runs = await selectRuns(
    tx,
    table,
    sql`${wanted(["group_id", "last_id"], keys)} STRAIGHT_JOIN ${runsOf(table)} r FORCE INDEX (PRIMARY)
      ON r.group_id = wanted.group_id AND r.last_id = wanted.last_id ${tx.forUpdate}`,
  );
  const locked = findInRuns(runs, seen);
  if (locked.length === seen.length) return locked;
  // Another transaction changed a run before it was locked, and may have left the others in a new one.
  const found = new Set(locked.map(refKey));
  const others = seen.filter((delivery) => !found.has(refKey(delivery)));
  return locked.concat(await lockInRuns(tx, table, others));
}
