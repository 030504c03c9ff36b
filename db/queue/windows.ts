import type { DeliveryFilter } from "../../contract/filter.ts";
import { chunked } from "../../contract/lists.ts";
import { isFinished, STATES } from "../../contract/states.ts";
import { type Delivery, newDelivery } from "../../domain/delivery.ts";
import { matchesDelivery } from "../../domain/filter.ts";
import type { Queryable } from "../session.ts";
import { joined, type Sql, sql, trusted } from "../sql.ts";
import type { DeliveryTable } from "./delivery-fields.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { readLeasedBetween } from "./leases.ts";
import { deliveryIn, LONGEST_RUN, RUN_TABLES, type RunTable, runsOf, selectRuns } from "./runs.ts";
import { UNHELD_LISTS } from "./unheld.ts";

/** Message ids from `low` to `high`, both included. */
export interface IdRange {
  low: number;
  high: number;
}

/** Rows of one table that can be read for any range of ids, as one index range for each group. */
export interface DeliverySource {
  /** Whether the index leaves part of the filter to be checked row by row. */
  sifts: boolean;
  /** How many rows a read of the range would examine, counting no further than `limit`. */
  count(db: Queryable, range: IdRange, limit: number): Promise<number>;
  /** The highest ids of each group in turn, until there are `limit`. */
  read(db: Queryable, range: IdRange, limit: number): Promise<Delivery[]>;
}

/** The group of a message that has none. */
export const NO_GROUP = 0;

// MariaDB turns a list of 1,000 into a subquery, which is no longer read as ranges.
const LIST_LENGTH = 500;
const STORED_STATES = STATES.filter((state) => state !== "processing");

function inLists(ids: readonly number[]): number[][] {
  return chunked(ids, LIST_LENGTH);
}

function tablesOf({ state, deadReason, error, version, archived, ...filter }: DeliveryFilter): DeliveryTable[] {
  const straight = archived !== true && deadReason === undefined && error === undefined;
  const attempted = (version ?? filter.lastAttemptFrom ?? filter.lastAttemptTo) !== undefined;
  const tables: DeliveryTable[] = [];
  if (straight && !attempted && (state ?? "pending") === "pending") tables.push("fresh");
  if (archived !== true && deadReason === undefined && (state ?? "pending") === "pending") tables.push("prioritized");
  if (straight && (state ?? "succeeded") === "succeeded") tables.push("succeeded");
  if (archived !== true && state !== "processing") tables.push("detours");
  if (archived && (!state || isFinished(state))) tables.push("archive");
  return tables;
}

function indexOf(table: DeliveryTable, { state, error }: DeliveryFilter): { name: string; prefix: Sql; order: string } {
  if (table === "detours" && error !== undefined) {
    // Given as text rather than bytes, it makes MariaDB sort every match instead of following the index.
    const prefix = sql`AND d.fingerprint = ${Buffer.from(error)} AND d.state IN (${state ?? STORED_STATES})`;
    return { name: "by_error", prefix, order: "d.group_id DESC, d.fingerprint DESC, d.state DESC" };
  }
  if (table === "detours" && state) {
    return { name: "by_state", prefix: sql`AND d.state = ${state}`, order: "d.group_id DESC, d.state DESC" };
  }
  return { name: "PRIMARY", prefix: sql``, order: "d.group_id DESC" };
}

function beyondIndex(table: DeliveryTable, filter: DeliveryFilter): Sql[] {
  const attemptedAt = trusted(table === "succeeded" ? "changed_at" : "attempted_at");
  const { state, error, deadReason, version, lastAttemptFrom, lastAttemptTo } = filter;
  return [
    table === "archive" && state && sql`AND state = ${state}`,
    table !== "detours" && error !== undefined && sql`AND fingerprint = ${error}`,
    deadReason && sql`AND dead_reason = ${deadReason}`,
    version !== undefined && sql`AND version = ${version}`,
    lastAttemptFrom !== undefined && sql`AND ${attemptedAt} >= ${lastAttemptFrom}`,
    lastAttemptTo !== undefined && sql`AND ${attemptedAt} < ${lastAttemptTo}`,
  ].filter((condition) => typeof condition === "object");
}

async function countUpTo(db: Queryable, from: Sql, limit: number): Promise<number> {
  const [row] = await db.query<{ total: number }>(
    sql`SELECT COUNT(*) AS total FROM (SELECT 1 FROM ${from} LIMIT ${limit}) counted`,
  );
  return row?.total ?? 0;
}

function rowSource(table: DeliveryTable, groupIds: number[], filter: DeliveryFilter): DeliverySource {
  const index = indexOf(table, filter);
  const rest = beyondIndex(table, filter);
  const within = ({ low, high }: IdRange): Sql => sql`${trusted(`${table} d FORCE INDEX (${index.name})`)}
    WHERE d.group_id IN (${groupIds}) ${index.prefix} AND d.message_id BETWEEN ${low} AND ${high}`;
  return {
    sifts: rest.length > 0,
    count: (db, range, limit) => countUpTo(db, within(range), limit),
    read: (db: Queryable, range: IdRange, limit: number): Promise<Delivery[]> =>
      selectDeliveries(
        db,
        table,
        sql`${within(range)} ${joined(rest, " ")} ORDER BY ${trusted(index.order)}, d.message_id DESC LIMIT ${limit}`,
      ),
  };
}

function wholeSource(read: DeliverySource["read"]): DeliverySource {
  return { sifts: false, count: async (): Promise<number> => 0, read };
}

function runSource(table: RunTable, groupIds: number[], filter: DeliveryFilter): DeliverySource {
  const rest = beyondIndex(table, filter);
  const within = ({ low, high }: IdRange): Sql => sql`${runsOf(table)} r FORCE INDEX (PRIMARY)
    WHERE group_id IN (${groupIds}) AND first_id <= ${high} AND last_id BETWEEN ${low} AND ${high + LONGEST_RUN - 1}`;
  return {
    sifts: rest.length > 0,
    count: (db, range, limit) => countUpTo(db, within(range), limit),
    async read(db: Queryable, range: IdRange, limit: number): Promise<Delivery[]> {
      const order = sql`ORDER BY group_id DESC, last_id DESC LIMIT ${limit}`;
      const deliveries: Delivery[] = [];
      for (const run of await selectRuns(db, table, sql`${within(range)} ${joined(rest, " ")} ${order}`)) {
        const lowest = Math.max(run.firstId, range.low);
        for (let id = Math.min(run.lastId, range.high); id >= lowest && deliveries.length < limit; id--)
          deliveries.push(deliveryIn(run, id));
      }
      return deliveries;
    },
  };
}

/** It leaves out what does not match, or a search would narrow its windows to all that is in flight. */
function leaseSource(groupIds: number[], filter: DeliveryFilter): DeliverySource {
  return wholeSource(async (db, { low, high }) =>
    (await readLeasedBetween(db, groupIds, low, high)).filter((held) => matchesDelivery(filter, held)),
  );
}

/** Few groups have a given error, and many have no row at all in a table. One probe of each spares every window the rest. */
async function groupsToSearch(
  db: Queryable,
  table: DeliveryTable,
  groupIds: readonly number[],
  { error }: DeliveryFilter,
): Promise<readonly number[]> {
  if (error === undefined) return groupIds;
  const probe =
    table === "detours"
      ? sql`detours FORCE INDEX (by_error) WHERE group_id = g.id AND fingerprint = ${Buffer.from(error)}`
      : sql`${trusted(table)} FORCE INDEX (PRIMARY) WHERE group_id = g.id`;
  const rows = await db.query<{ id: number }>(
    sql`SELECT g.id FROM topic_groups g WHERE g.id IN (${groupIds}) AND (SELECT 1 FROM ${probe} LIMIT 1) = 1`,
  );
  return rows.map(({ id }) => id);
}

/** Everywhere that a delivery matching the filter can be. */
export async function deliverySources(
  db: Queryable,
  groupIds: readonly number[],
  filter: DeliveryFilter,
): Promise<DeliverySource[]> {
  const leased = filter.archived !== true && (filter.state ?? "processing") === "processing";
  const tables = tablesOf(filter);
  const rowSources = await Promise.all(
    tables.map(async (table) =>
      inLists(await groupsToSearch(db, table, groupIds, filter)).map((ids) => rowSource(table, ids, filter)),
    ),
  );
  return [
    ...rowSources.flat(),
    ...RUN_TABLES.filter((table) => tables.includes(table)).flatMap((table) =>
      inLists(groupIds).map((ids) => runSource(table, ids, filter)),
    ),
    ...(leased ? inLists(groupIds).map((ids) => leaseSource(ids, filter)) : []),
  ];
}

/** Messages that no lasting group holds, each as a delivery to `NO_GROUP`. */
export function unroutedSources(topicIds: readonly number[]): DeliverySource[] {
  return UNHELD_LISTS.flatMap((list) =>
    inLists(topicIds).map((ids) =>
      wholeSource(async (db, { low, high }, limit) => {
        const rows = await db.query<{
          id: number;
        }>(sql`SELECT message_id AS id FROM ${trusted(list)} FORCE INDEX (PRIMARY)
        WHERE topic_id IN (${ids}) AND message_id BETWEEN ${low} AND ${high}
        ORDER BY topic_id DESC, message_id DESC LIMIT ${limit}`);
        return rows.map(({ id }) => newDelivery(NO_GROUP, id, 0, 0));
      }),
    ),
  );
}
