import type { DeadReason, EventName } from "../contract/states.ts";
import type { DeliveryRef } from "./delivery.ts";

/** One event. An entry that ends a lease also stands for the `leased` event that began it. */
export interface HistoryEntry extends DeliveryRef {
  /** The `leaseCount` of the delivery at the time. */
  leaseNumber: number;
  seq: number;
  at: number;
  event: EventName;
  attempt?: number | null;
  leasedAt?: number | null;
  consumer?: string | null;
  version?: string | null;
  error?: string | null;
  fingerprint?: string | null;
  actor?: string | null;
  reason?: DeadReason | null;
  /** The message that dead-lettering made of this one. */
  copyId?: number | null;
}
