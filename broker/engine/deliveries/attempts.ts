import { retryDelayMs } from "../../../contract/backoff.ts";
import type { EventName } from "../../../contract/states.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { HistoryEntry } from "../../../domain/history.ts";
import { describeFailure } from "../../causes/describe-failure.ts";
import { die } from "./death.ts";
import type { Transition } from "./transition.ts";

const NO_ERROR_GIVEN = "Failed, and the consumer gave no error";
const LEASE_RAN_OUT = "Lease expired: the consumer did not answer in time";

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

function ended(held: Delivery, now: number): Delivery {
  const delivery = { ...held };
  delivery.changedAt = delivery.attemptedAt = Math.max(now, held.changedAt);
  delivery.leaseExpiresAt = null;
  return delivery;
}

/** The history row of the attempt that this delivery has last ended. */
export function attemptEvent(
  { attempts, leasedAt, attemptedAt, changedAt, consumer, version }: Delivery,
  event: EventName,
): Pick<HistoryEntry, "event" | "at" | "attempt" | "leasedAt" | "consumer" | "version"> {
  return { event, at: attemptedAt ?? changedAt, attempt: attempts, leasedAt, consumer, version };
}

/** `stored` is the delivery as its table has it: `held` itself, unless it is being acknowledged as it is pulled. */
export function succeed(t: Transition, held: Delivery, now: number, stored: Delivery | null = held): void {
  const after = ended(held, now);
  after.state = "succeeded";
  // With no history so far it needs none: the row itself tells of one lease and its success.
  if (after.events > 0) t.record(after, attemptEvent(after, "succeeded"));
  t.tally.countAttempt(held, "succeeded", stored === held ? now - held.changedAt : null);
  t.move(stored, after);
}

export interface Failure {
  kind: "retry" | "dead" | "lease_expired";
  error?: string | null;
  cause?: string | null;
  delayMs?: number | null;
}

export function fail(
  t: Transition,
  held: Delivery,
  now: number,
  { kind, error: given, cause: named, delayMs }: Failure,
): void {
  const unanswered = kind === "lease_expired";
  const cause = describeFailure(given || named || (unanswered ? LEASE_RAN_OUT : NO_ERROR_GIVEN), named || null);
  const error = given || named ? cause.text : null;
  const after = ended(held, now);
  after.failures++;
  after.fingerprint = cause.fingerprint;
  if (unanswered) after.leaseId = null;
  t.record(after, {
    ...attemptEvent(after, unanswered ? "lease_expired" : "failed"),
    error,
    fingerprint: after.fingerprint,
  });
  t.tally.countAttempt(held, "failed", unanswered ? null : now - held.changedAt);
  t.tally.countError(held.groupId, cause, 1);

  const { settings } = t.group(held.groupId);
  if (kind === "dead" || after.failures > (held.maxRetries ?? settings.maxRetries)) {
    die(t, held, after, kind === "dead" ? "rejected" : "exhausted");
    return;
  }
  after.dueAt = now + (delayMs ?? retryDelayMs(settings, after.failures));
  after.state = after.dueAt > now ? "retrying" : "pending";
  t.move(held, after);
}

/** Hands a delivery back untried. Without a delay it keeps its place. */
export function release(t: Transition, held: Delivery, now: number, delayMs?: number | null): void {
  const after = ended(held, now);
  t.record(after, attemptEvent(after, "released"));
  after.attempts--;
  after.state = "pending";
  if (delayMs) {
    after.dueAt = now + delayMs;
    after.state = after.failures > 0 ? "retrying" : "scheduled";
  }
  t.move(held, after);
}
