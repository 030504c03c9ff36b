import type { Run } from "../../domain/delivery.ts";
import { type Delivery, type DeliveryRef, newDelivery } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, sql, wanted } from "../sql.ts";

/** Part of the stored format: a search for a message's run looks no further ahead than this. */
export const LONGEST_RUN = 250;

const RANGES_PER_QUERY = 500;

/** `from` is all that follows FROM, and calls the table `r`. */
export function selectRuns(db: Queryable, from: Sql): Promise<Run[]> {
  return db.query<Run>(sql`SELECT r.group_id AS groupId, r.first_id AS firstId, r.last_id AS lastId,
    r.due_at AS dueAt, r.weight AS responseBytes FROM ${from}`);
}

export function deliveryIn(run: Run, messageId: number): Delivery {
  const delivery = newDelivery(run.groupId, messageId, run.dueAt, run.responseBytes);
  delivery.run = run;
  return delivery;
}

export function insertRuns(tx: Transaction, runs: readonly Run[]): void {
  tx.deferInsert(
    sql`INSERT INTO fresh_runs (group_id,last_id,first_id,due_at,weight)`,
    runs.map(({ groupId, lastId, firstId, dueAt, responseBytes }) => [groupId, lastId, firstId, dueAt, responseBytes]),
  );
}

function shorten(tx: Transaction, { groupId, firstId, lastId }: Run, count: number): void {
  const row = sql`group_id = ${groupId} AND last_id = ${lastId}`;
  tx.defer(
    firstId + count > lastId
      ? sql`DELETE FROM fresh_runs WHERE ${row}`
      : sql`UPDATE fresh_runs SET first_id = ${firstId + count} WHERE ${row}`,
  );
}

/** Takes deliveries off the front of their locked runs. Each run's must come in order. */
export function removeFromRuns(tx: Transaction, deliveries: readonly Delivery[]): void {
  const counts = new Map<Run, number>();
  for (const { run, messageId } of deliveries) {
    const count = (run && counts.get(run)) ?? 0;
    if (!run || messageId !== run.firstId + count) throw new Error(`Message ${messageId} is not next in its run`);
    counts.set(run, count + 1);
  }
  for (const [run, count] of counts) shorten(tx, run, count);
}

/** Gives each delivery of these locked runs a row of its own in `fresh`. */
export function unpack(tx: Transaction, runs: readonly Run[]): void {
  for (const run of runs) {
    tx.defer(sql`INSERT INTO fresh (group_id,message_id,due_at,weight) SELECT ${run.groupId}, id, ${run.dueAt}, weight
      FROM messages FORCE INDEX (PRIMARY) WHERE id BETWEEN ${run.firstId} AND ${run.lastId}`);
    shorten(tx, run, LONGEST_RUN);
  }
}

/** Those of the deliveries that are in runs. `sorted` is by group and id, and so is the result. */
export async function readInRuns(db: Queryable, sorted: readonly DeliveryRef[]): Promise<Delivery[]> {
  const ranges: { groupId: number; low: number; high: number }[] = [];
  for (const { groupId, messageId } of sorted) {
    const [last, high] = [ranges.at(-1), messageId + LONGEST_RUN - 1];
    if (last?.groupId === groupId && messageId <= last.high) last.high = high;
    else ranges.push({ groupId, low: messageId, high });
  }
  const reads: Promise<Run[]>[] = [];
  while (ranges.length > 0) {
    const within = ranges
      .splice(0, RANGES_PER_QUERY)
      .map(({ groupId, low, high }) => sql`group_id = ${groupId} AND last_id BETWEEN ${low} AND ${high}`);
    reads.push(
      selectRuns(
        db,
        sql`fresh_runs r FORCE INDEX (PRIMARY) WHERE ${joined(within, " OR ")} ORDER BY group_id, last_id`,
      ),
    );
  }
  const runs = (await Promise.all(reads)).flat().values();
  let run: Run | undefined = runs.next().value;
  return sorted.flatMap(({ groupId, messageId }) => {
    while (run && (run.groupId - groupId || run.lastId - messageId) < 0) run = runs.next().value;
    return run?.groupId === groupId && run.firstId <= messageId ? deliveryIn(run, messageId) : [];
  });
}

/** Afterwards none of the deliveries is in a run, even if another transaction was unpacking it too. */
export async function unpackAround(tx: Transaction, sorted: readonly DeliveryRef[]): Promise<void> {
  const runs = new Set((await readInRuns(tx, sorted)).flatMap(({ run }) => run ?? []));
  if (runs.size === 0) return;
  const keys = wanted(
    ["group_id", "last_id"],
    [...runs].map(({ groupId, lastId }) => [groupId, lastId]),
  );
  const locked = await selectRuns(
    tx,
    sql`${keys} STRAIGHT_JOIN fresh_runs r FORCE INDEX (PRIMARY)
    ON r.group_id = wanted.group_id AND r.last_id = wanted.last_id FOR UPDATE`,
  );
  unpack(tx, locked);
}
