import { isWaiting } from "../../contract/states.ts";
import {
  type Delivery,
  FIRST_IN_ORDER,
  isPrioritized,
  isReady,
  newDelivery,
  queuePriorityOf,
} from "../../domain/delivery.ts";
import type { Queryable } from "../session.ts";
import { type Sql, type SqlValue, sql, trusted } from "../sql.ts";
import { columnOf, DELIVERY_TABLES, type DeliveryTable, fieldsIn, type Place } from "./delivery-fields.ts";

/** In `ready_at`, in place of NULL, which would sort ahead of the rows that a claim looks for. */
export const NEVER_READY = Number.MAX_SAFE_INTEGER;

/** A pull takes a due retry as it is. If one comes within this time, the row is spared a rewrite. */
const LATE_WAKE_MS = 5000;

/**
 * Where a delivery is stored. Most go from `fresh` through `leases` to `succeeded`, which have narrow rows and few
 * indexes. One that is delayed, blocked, expiring or has any history is in `detours`, which has the indexes for that.
 */
export function placeOf(delivery: Delivery): Place {
  const { state } = delivery;
  if (state === "processing") return "leases";
  if (delivery.archivedAt !== null) return "archive";
  if (isReady(delivery) && isPrioritized(delivery)) return "prioritized";
  if (delivery.events > 0) return "detours";
  if (state === "succeeded") return "succeeded";
  const plain = delivery.dueAt === delivery.changedAt && delivery.expiresAt === null;
  const first = delivery.orderKey === null || delivery.orderSeq === FIRST_IN_ORDER;
  return isReady(delivery) && plain && first ? "fresh" : "detours";
}

/** When a pull may take it; null if it cannot. One with a priority or fair key must first be made pending. */
export function readyAt(delivery: Delivery): number | null {
  if (!isWaiting(delivery.state) || delivery.blocked) return null;
  return delivery.state === "pending" || !isPrioritized(delivery) ? delivery.dueAt : null;
}

/** When time alone will change its state; null if never. */
export function wakeAt(delivery: Delivery): number | null {
  const { state, dueAt, expiresAt, wakesLate } = delivery;
  if (!isWaiting(state)) return null;
  if (state === "pending") return expiresAt;
  const pendingAt = wakesLate && readyAt(delivery) !== null ? dueAt + LATE_WAKE_MS : dueAt;
  return Math.min(pendingAt, expiresAt ?? pendingAt);
}

export interface Column {
  name: string;
  valueOf(delivery: Delivery): SqlValue;
  /** What the table fills in when the column is left out. Undefined if it must be given. */
  fallback?: SqlValue;
}

/** Columns that only an index needs. */
const DERIVED: Partial<Record<DeliveryTable, Column[]>> = {
  prioritized: [{ name: "queue_priority", valueOf: queuePriorityOf }],
  detours: [
    { name: "ready_at", valueOf: (delivery) => readyAt(delivery) ?? NEVER_READY },
    { name: "wake_at", valueOf: wakeAt, fallback: null },
  ],
};

const BLANK = newDelivery(1, 1, 1, 1);

function forEachTable<Value>(make: (table: DeliveryTable) => Value): Record<DeliveryTable, Value> {
  return Object.fromEntries(DELIVERY_TABLES.map((table) => [table, make(table)])) as Record<DeliveryTable, Value>;
}

export const COLUMNS = forEachTable((table): Column[] => [
  ...fieldsIn(table).map((field) => ({
    name: columnOf(field),
    valueOf: (delivery: Delivery) => delivery[field],
    fallback: BLANK[field] ? undefined : BLANK[field],
  })),
  ...(DERIVED[table] ?? []),
]);

const SELECT_LISTS = forEachTable((table) =>
  trusted(
    fieldsIn(table)
      .map((field) => `d.${columnOf(field)} AS ${field}`)
      .join(","),
  ),
);

/** Completes a row with what its table implies. */
export function fromRow(table: DeliveryTable, row: Delivery): Delivery {
  const delivery = Object.assign(newDelivery(row.groupId, row.messageId, row.dueAt, 0), row);
  delivery.blocked = Boolean(row.blocked);
  delivery.watched = Boolean(row.watched);
  if (table === "fresh" && delivery.orderKey !== null) delivery.orderSeq = FIRST_IN_ORDER;
  if (table === "succeeded") {
    delivery.state = "succeeded";
    delivery.attempts = delivery.leaseCount = 1;
    delivery.attemptedAt = row.changedAt;
  }
  return delivery;
}

/** Reads whole deliveries. `from` is all that follows FROM, and calls the table `d`. */
export async function selectDeliveries(db: Queryable, table: DeliveryTable, from: Sql): Promise<Delivery[]> {
  const rows = await db.query<Delivery>(sql`SELECT ${SELECT_LISTS[table]} FROM ${from}`);
  return rows.map((row) => fromRow(table, row));
}
