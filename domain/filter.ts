import type { DeliveryFilter } from "../contract/filter.ts";
import type { Delivery } from "./delivery.ts";

export function isWithin(at: number | null, from: number | undefined, to: number | undefined): boolean {
  if (at === null) return from === undefined && to === undefined;
  return (from === undefined || at >= from) && (to === undefined || at < to);
}

/** Checks those parts of a filter that need nothing but the delivery. */
export function matchesDelivery(filter: DeliveryFilter, delivery: Delivery): boolean {
  return (
    (filter.archived === "any" || Boolean(filter.archived) === (delivery.archivedAt !== null)) &&
    (filter.state === undefined || filter.state === delivery.state) &&
    (filter.deadReason === undefined || filter.deadReason === delivery.deadReason) &&
    (filter.error === undefined || filter.error === delivery.fingerprint) &&
    (filter.version === undefined || filter.version === delivery.version) &&
    isWithin(delivery.attemptedAt, filter.lastAttemptFrom, filter.lastAttemptTo)
  );
}
