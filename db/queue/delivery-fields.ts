import type { Delivery } from "../../domain/delivery.ts";

/** The tables that have a row for each delivery. Each has the primary key (group_id, message_id). */
export const DELIVERY_TABLES = ["fresh", "prioritized", "detours", "succeeded", "archive"] as const;
export type DeliveryTable = (typeof DELIVERY_TABLES)[number];

/** `leases` lists its deliveries as JSON. */
export type Place = DeliveryTable | "leases";

export type Field = Exclude<keyof Delivery, "run" | "wakesLate">;

const UNFINISHED = ["prioritized", "detours", "leases"] as const;
const WITH_HISTORY = [...UNFINISHED, "archive"] as const;
const ATTEMPTED = ["prioritized", "detours", "succeeded", "archive"] as const;

/**
 * Each field's column, and the places that store it. In any other place it has the value that the place implies.
 * A new field of `Delivery` does not compile until it is listed here.
 */
const STORAGE: Record<Field, [column: string, ...places: Place[]]> = {
  groupId: ["group_id", ...DELIVERY_TABLES],
  messageId: ["message_id", ...DELIVERY_TABLES],
  dueAt: ["due_at", ...DELIVERY_TABLES],
  state: ["state", "detours", "archive"],
  changedAt: ["changed_at", ...ATTEMPTED],
  expiresAt: ["expires_at", ...UNFINISHED],
  responseBytes: ["weight", "fresh", "prioritized", "detours"],
  maxRetries: ["max_retries", "fresh", ...UNFINISHED],
  priority: ["priority", ...UNFINISHED],
  fairKey: ["fair_key", ...UNFINISHED],
  attempts: ["attempts", ...WITH_HISTORY],
  failures: ["failures", ...UNFINISHED],
  lostLeases: ["lost_leases", ...UNFINISHED],
  leaseCount: ["turns", ...WITH_HISTORY],
  events: ["events", ...WITH_HISTORY],
  generation: ["generation", ...WITH_HISTORY],
  orderKey: ["order_key", "fresh", ...UNFINISHED],
  orderSeq: ["order_seq", ...UNFINISHED],
  blocked: ["blocked", "detours"],
  watched: ["watched", ...UNFINISHED],
  deadReason: ["dead_reason", "detours", "archive"],
  fingerprint: ["fingerprint", ...WITH_HISTORY],
  leaseId: ["lease_id", ...ATTEMPTED],
  leasedAt: ["leased_at", ...ATTEMPTED],
  leaseExpiresAt: ["expires_at"],
  attemptedAt: ["attempted_at", "prioritized", "detours", "archive"],
  consumer: ["consumer", ...ATTEMPTED],
  version: ["version", ...ATTEMPTED],
  archivedAt: ["archived_at", "archive"],
  archivedBy: ["archived_by", "archive"],
};

export function columnOf(field: Field): string {
  return STORAGE[field][0];
}

export function fieldsIn(place: Place): Field[] {
  return (Object.keys(STORAGE) as Field[]).filter((field) => STORAGE[field].includes(place, 1));
}
