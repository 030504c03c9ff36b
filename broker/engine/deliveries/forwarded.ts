import type { Delivery, Move } from "../../../domain/delivery.ts";
import type { HistoryEntry } from "../../../domain/history.ts";

/** A delivery that is to be copied, and the event that will name the copy. */
export interface Forward {
  delivery: Delivery;
  event: HistoryEntry;
}

/** An expiry that was forwarded and has no cause was a delay, which the charts must not show as a death. */
export function withoutDelayAsDeath(move: Move): Move {
  const { before, after } = move;
  const isDelay = after?.deadReason === "expired" && after.fingerprint === null && after.archivedAt !== null;
  return isDelay ? { before, after: null } : move;
}
