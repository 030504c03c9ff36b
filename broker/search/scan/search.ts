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
