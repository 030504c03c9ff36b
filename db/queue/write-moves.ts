import { LIMITS } from "../../contract/limits.ts";
import { byRef, type Delivery, type Move } from "../../domain/delivery.ts";
import type { Transaction } from "../session.ts";
import { replacing, type Sql, sql, trusted } from "../sql.ts";
import type { DeliveryTable } from "./delivery-fields.ts";
import { COLUMNS, placeOf } from "./delivery-rows.ts";
import { rowsAt } from "./find-deliveries.ts";
import { insertRuns, LONGEST_RUN, type RunTable, removeFromRuns, type StoredRun } from "./runs.ts";

const SHORTEST_RUN = 4;

/** Any pull's worth of messages this small fits in a response, so it does no harm that a run overstates their size. */
const LARGEST_IN_RUN = LIMITS.responseBytes / LIMITS.batch;

const UPDATE_DETOUR = replacing(...COLUMNS.detours.slice(2).map(({ name }) => name));

type Alike = (a: Delivery, b: Delivery) => boolean;

const fitsFreshRun = ({ maxRetries, orderKey, responseBytes }: Delivery): boolean =>
  maxRetries === null && orderKey === null && responseBytes <= LARGEST_IN_RUN;

/** A lease has one consumer and one start. */
const succeededAlike: Alike = (a, b) => a.dueAt === b.dueAt && a.changedAt === b.changedAt && a.leaseId === b.leaseId;

/** When two rows would differ only in their message's id. */
const ALIKE: Partial<Record<DeliveryTable, Alike>> = {
  fresh: (a, b) => a.dueAt === b.dueAt && fitsFreshRun(a) && fitsFreshRun(b),
  succeeded: succeededAlike,
  archive: (a, b) => a.events + b.events === 0 && a.leaseId !== null && succeededAlike(a, b),
};

/** Finds the deliveries that have consecutive ids and are alike. */
function findRuns(sorted: readonly Delivery[], alike: Alike): { runs: StoredRun[]; scattered: Delivery[] } {
  const runs: StoredRun[] = [];
  const scattered: Delivery[] = [];
  let start = 0;
  let largest = 0;
  for (let index = 0; index < sorted.length; index++) {
    const last = sorted[index] as Delivery;
    const next = sorted[index + 1];
    const length = index + 1 - start;
    largest = Math.max(largest, last.responseBytes);
    const follows = next?.groupId === last.groupId && next.messageId === last.messageId + 1;
    if (follows && length < LONGEST_RUN && alike(last, next)) continue;
    const lastId = last.messageId;
    if (length < SHORTEST_RUN) scattered.push(...sorted.slice(start, index + 1));
    else runs.push({ firstId: lastId - length + 1, lastId, common: { ...last, responseBytes: largest } });
    start = index + 1;
    largest = 0;
  }
  return { runs, scattered };
}

function deleteRows(tx: Transaction, table: DeliveryTable, sorted: readonly Delivery[]): void {
  const { runs, scattered } = findRuns(sorted, () => true);
  for (const { firstId, lastId, common } of runs) {
    // LIMIT keeps it from locking the row after the range, which another claim may hold.
    tx.defer(sql`DELETE FROM ${trusted(table)} WHERE group_id = ${common.groupId}
      AND message_id BETWEEN ${firstId} AND ${lastId} ORDER BY message_id LIMIT ${lastId - firstId + 1}`);
  }
  const [only] = scattered;
  if (scattered.length > 1) tx.defer(sql`DELETE d FROM ${rowsAt(table, scattered)}`);
  else if (only)
    tx.defer(sql`DELETE FROM ${trusted(table)} WHERE group_id = ${only.groupId} AND message_id = ${only.messageId}`);
}

function insertInto(table: DeliveryTable, columns: readonly { name: string }[]): Sql {
  return trusted(`INSERT INTO ${table} (${columns.map(({ name }) => name).join(",")})`);
}

/** The server parses a NULL as slowly as a value, so columns that no row fills are left out. */
function insertRows(tx: Transaction, table: DeliveryTable, deliveries: readonly Delivery[]): void {
  if (deliveries.length === 0) return;
  const columns = COLUMNS[table].filter((column) => deliveries.some((one) => column.valueOf(one) !== column.fallback));
  tx.deferInsert(
    insertInto(table, columns),
    deliveries.map((delivery) => columns.map((column) => column.valueOf(delivery))),
    table === "detours" ? UPDATE_DETOUR : undefined,
  );
}

/** The archive has no runs. Selecting the ids from `messages` costs the server far less than parsing a row for each. */
function insertRange(tx: Transaction, { firstId, lastId, common }: StoredRun): void {
  const values = COLUMNS.archive.map((column) => (column.name === "message_id" ? sql`id` : column.valueOf(common)));
  tx.defer(sql`${insertInto("archive", COLUMNS.archive)} SELECT ${values}
    FROM messages FORCE INDEX (PRIMARY) WHERE id BETWEEN ${firstId} AND ${lastId}`);
}

function remove(tx: Transaction, table: DeliveryTable, sorted: readonly Delivery[]): void {
  const inRuns = sorted.filter(({ run }) => run !== null);
  if (inRuns.length > 0) removeFromRuns(tx, table as RunTable, inRuns);
  deleteRows(tx, table, inRuns.length > 0 ? sorted.filter(({ run }) => run === null) : sorted);
}

function add(tx: Transaction, table: DeliveryTable, sorted: readonly Delivery[]): void {
  const { runs, scattered } = findRuns(sorted, ALIKE[table] ?? (() => false));
  if (table === "archive") for (const run of runs) insertRange(tx, run);
  else insertRuns(tx, table as RunTable, runs);
  insertRows(tx, table, scattered);
}

/** Writes every table of deliveries but `leases`. No delivery may appear twice. */
export function writeMoves(tx: Transaction, moves: readonly Move[]): void {
  const removed: Partial<Record<DeliveryTable, Delivery[]>> = {};
  const added: Partial<Record<DeliveryTable, Delivery[]>> = {};
  const list = (lists: typeof added, table: DeliveryTable): Delivery[] => (lists[table] ??= []);
  for (const { before, after } of moves) {
    const from = before ? placeOf(before) : "leases";
    const to = after ? placeOf(after) : "leases";
    const inPlace = from === "detours" && to === "detours";
    if (before && from !== "leases" && !inPlace) list(removed, from).push(before);
    if (after && to !== "leases") list(added, to).push(after);
  }
  for (const [table, deliveries] of Object.entries(removed)) remove(tx, table as DeliveryTable, deliveries.sort(byRef));
  for (const [table, deliveries] of Object.entries(added)) add(tx, table as DeliveryTable, deliveries.sort(byRef));
}
