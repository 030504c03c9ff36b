import type { DeliveryFilter } from "../../../contract/filter.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Delivery, DeliveryRef } from "../../../domain/delivery.ts";
import type { Scope } from "../../insight/scope.ts";

/** One page's search. It moves down the ids, from just under `below` to the message `low`. */
export interface Search {
  view: Queryable;
  scope: Scope;
  filter: DeliveryFilter;
  below: DeliveryRef;
  low: number;
  /** How many matches would fill the page. */
  wanted: number;
}

/** A bounded piece of a search: all that may match from the last piece down to `reached`, highest first. */
export interface ScanStep {
  deliveries: Delivery[];
  reached: DeliveryRef;
}

export function highestFirst(a: DeliveryRef, b: DeliveryRef): number {
  return b.messageId - a.messageId || b.groupId - a.groupId;
}

/** The position under every delivery of a message. */
export function past(messageId: number): DeliveryRef {
  return { messageId, groupId: 0 };
}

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
