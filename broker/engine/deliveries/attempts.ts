import type { EventName } from "../../../contract/states.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { NewEvent, Transition } from "./transition.ts";

export interface LeaseTerms {
  id: string;
  at: number;
  expiresAt: number;
  consumer: string | null;
  version: string | null;
}

/** What a waiting delivery becomes when it is handed out. */
export function leased(waiting: Delivery, lease: LeaseTerms): Delivery {
  const delivery = { ...waiting };
  delivery.state = "processing";
  delivery.attempts++;
  delivery.leaseCount++;
  delivery.leaseId = lease.id;
  delivery.changedAt = delivery.leasedAt = delivery.attemptedAt = lease.at;
  delivery.leaseExpiresAt = lease.expiresAt;
  delivery.consumer = lease.consumer;
  delivery.version = lease.version;
  return delivery;
}

/** A copy of a leased delivery whose attempt has just ended. */
export function ended(held: Delivery, now: number): Delivery {
  const delivery = { ...held };
  delivery.changedAt = delivery.attemptedAt = Math.max(now, held.changedAt);
  delivery.leaseExpiresAt = null;
  return delivery;
}

/** The history entry of the attempt that this delivery has last ended. */
export function attemptEvent(
  { attempts, leasedAt, attemptedAt, changedAt, consumer, version }: Delivery,
  event: EventName,
): NewEvent {
  return { event, at: attemptedAt ?? changedAt, attempt: attempts, leasedAt, consumer, version };
}

/** What a leased delivery becomes when it succeeds. `durationMs` is null if it was acknowledged as it was pulled. */
export function succeeded(t: Transition, held: Delivery, now: number, durationMs: number | null): Delivery {
  const after = ended(held, now);
  after.state = "succeeded";
  // With no history so far it needs none: the row itself tells of one lease and its success.
  if (after.events > 0) t.record(after, attemptEvent(after, "succeeded"));
  t.activity.countAttempt(held, "succeeded", durationMs);
  return after;
}

/** Hands a delivery back untried. Without a delay it keeps its place. Returns what it becomes. */
export function release(t: Transition, held: Delivery, now: number, delayMs?: number | null): Delivery {
  const after = ended(held, now);
  t.record(after, attemptEvent(after, "released"));
  after.attempts--;
  after.state = "pending";
  if (delayMs) {
    after.dueAt = now + delayMs;
    after.state = after.failures > 0 ? "retrying" : "scheduled";
  }
  t.move(held, after);
  return after;
}
