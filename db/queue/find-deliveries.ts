import { byRef, type Delivery, type DeliveryRef, refKey } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql, trusted, wanted } from "../sql.ts";
import { DELIVERY_TABLES, type DeliveryTable } from "./delivery-fields.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { readLeasedBetween } from "./leases.ts";
import { lockInRuns, RUN_TABLES, readInRuns } from "./runs.ts";

export const WAITING_TABLES: readonly DeliveryTable[] = ["fresh", "prioritized", "detours"];

/** A join that reaches exactly these rows of `table`, which it calls `d`. */
export function rowsAt(table: string, refs: readonly DeliveryRef[]): Sql {
  const pairs = refs.map(({ groupId, messageId }) => [groupId, messageId]);
  return sql`${wanted(["group_id", "message_id"], pairs)} STRAIGHT_JOIN ${trusted(table)} d FORCE INDEX (PRIMARY)
    ON d.group_id = wanted.group_id AND d.message_id = wanted.message_id`;
}

function lockRows(tx: Transaction, table: DeliveryTable, sorted: readonly DeliveryRef[]): Promise<Delivery[]> {
  return selectDeliveries(tx, table, sql`${rowsAt(table, sorted)} ${tx.forUpdate}`);
}

/** Locks those of the deliveries that exist and are not leased, and returns them by group and id. */
export async function lockDeliveries(
  tx: Transaction,
  refs: readonly DeliveryRef[],
  tables: readonly DeliveryTable[] = DELIVERY_TABLES,
): Promise<Delivery[]> {
  if (refs.length === 0) return [];
  const sorted = [...new Map(refs.map((ref) => [refKey(ref), ref])).values()].sort(byRef);
  const found = await Promise.all([
    ...RUN_TABLES.filter((table) => tables.includes(table)).map((table) => lockInRuns(tx, table, sorted)),
    ...tables.map((table) => lockRows(tx, table, sorted)),
  ]);
  const keys = new Set(found.flat().map(refKey));
  const missing = sorted.filter((ref) => !keys.has(refKey(ref)));
  // While this waited for a row, the delivery may have moved to a table that was read before. Deliveries move both
  // ways between the waiting tables, so no order of locking can replace a second look.
  const again = missing.length > 0 && tables.length > 1 ? WAITING_TABLES.filter((table) => tables.includes(table)) : [];
  const moved = await Promise.all(again.map((table) => lockRows(tx, table, missing)));
  return [...found, ...moved].flat().sort(byRef);
}

async function readLeased(db: Queryable, refs: readonly DeliveryRef[]): Promise<Delivery[]> {
  const keys = new Set(refs.map(refKey));
  const lowest = refs.reduce((id, ref) => Math.min(id, ref.messageId), Number.MAX_SAFE_INTEGER);
  const highest = refs.reduce((id, ref) => Math.max(id, ref.messageId), 0);
  const groupIds = [...new Set(refs.map((ref) => ref.groupId))];
  return (await readLeasedBetween(db, groupIds, lowest, highest)).filter((delivery) => keys.has(refKey(delivery)));
}

/** Reads those of the deliveries that exist, by group and id. Within `Database.snapshot` each is seen exactly once. */
export async function readDeliveries(db: Queryable, refs: readonly DeliveryRef[]): Promise<Delivery[]> {
  if (refs.length === 0) return [];
  const sorted = refs.toSorted(byRef);
  const found = await Promise.all([
    ...DELIVERY_TABLES.map((table) => selectDeliveries(db, table, rowsAt(table, refs))),
    ...RUN_TABLES.map((table) => readInRuns(db, table, sorted)),
    readLeased(db, refs),
  ]);
  return found.flat().sort(byRef);
}
