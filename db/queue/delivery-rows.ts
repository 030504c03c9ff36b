import { isWaiting } from "../../contract/states.ts";
import { type Delivery, newDelivery } from "../../domain/delivery.ts";
import type { Queryable } from "../session.ts";
import { type Sql, type SqlValue, sql, trusted } from "../sql.ts";
import type { Home } from "./delivery.ts";

/** The tables that have a row per delivery. Each has the primary key (group_id, message_id). */
export type RowHome = Exclude<Home, "leases">;
export const ROW_HOMES: readonly RowHome[] = ["fresh", "detours", "succeeded", "archive"];

/** In `ready_at`, in place of NULL, which would sort ahead of the rows that a claim looks for. */
export const NEVER_READY = Number.MAX_SAFE_INTEGER;

/** When a pull may take it; null if it cannot. */
export function readyAt(delivery: Delivery): number | null {
  return isWaiting(delivery.state) && !delivery.blocked ? delivery.dueAt : null;
}

/** When time alone will change its state; null if never. */
export function wakeAt({ state, dueAt, expiresAt }: Delivery): number | null {
  if (!isWaiting(state)) return null;
  return state === "pending" ? expiresAt : Math.min(dueAt, expiresAt ?? dueAt);
}

const LASTING = [
  "groupId",
  "messageId",
  "state",
  "dueAt",
  "changedAt",
  "attempts",
  "leaseCount",
  "events",
  "generation",
  "deadReason",
  "fingerprint",
  "leaseId",
  "leasedAt",
  "attemptedAt",
  "consumer",
  "version",
] as const;

const FIELDS: Record<RowHome, readonly Exclude<keyof Delivery, "run">[]> = {
  fresh: ["groupId", "messageId", "dueAt", "responseBytes", "maxRetries"],
  succeeded: ["groupId", "messageId", "dueAt", "leasedAt", "changedAt", "leaseId", "consumer", "version"],
  detours: [
    ...LASTING,
    "responseBytes",
    "failures",
    "maxRetries",
    "expiresAt",
    "orderKey",
    "orderSeq",
    "blocked",
    "watched",
  ],
  archive: [...LASTING, "archivedAt", "archivedBy"],
};

function columnOf(field: string): string {
  if (field === "responseBytes") return "weight";
  if (field === "leaseCount") return "turns";
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function perHome<Value>(make: (home: RowHome) => Value): Record<RowHome, Value> {
  return { fresh: make("fresh"), detours: make("detours"), succeeded: make("succeeded"), archive: make("archive") };
}

export const COLUMNS = perHome((home) => [
  ...FIELDS[home].map(columnOf),
  ...(home === "detours" ? ["ready_at", "wake_at"] : []),
]);

const SELECT_LIST = perHome((home) =>
  trusted(FIELDS[home].map((field) => `d.${columnOf(field)} AS ${field}`).join(",")),
);

/** The values for `COLUMNS[home]`. */
export function toRow(home: RowHome, delivery: Delivery): SqlValue[] {
  const row: SqlValue[] = FIELDS[home].map((field) => delivery[field]);
  if (home === "detours") row.push(readyAt(delivery) ?? NEVER_READY, wakeAt(delivery));
  return row;
}

function fromRow(home: RowHome, row: Delivery): Delivery {
  const delivery = newDelivery(row.groupId, row.messageId, row.dueAt, row.responseBytes ?? 0);
  if (home === "fresh") {
    delivery.maxRetries = row.maxRetries;
    return delivery;
  }
  Object.assign(delivery, row, { blocked: Boolean(row.blocked), watched: Boolean(row.watched) });
  if (home === "succeeded")
    Object.assign(delivery, { state: "succeeded", attempts: 1, leaseCount: 1, attemptedAt: row.changedAt });
  return delivery;
}

/** Reads whole deliveries. `from` is all that follows FROM, and calls the table `d`. */
export async function selectDeliveries(db: Queryable, home: RowHome, from: Sql): Promise<Delivery[]> {
  const rows = await db.query<Delivery>(sql`SELECT ${SELECT_LIST[home]} FROM ${from}`);
  return rows.map((row) => fromRow(home, row));
}
