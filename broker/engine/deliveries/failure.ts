import { retryDelayMs } from "../../../contract/backoff.ts";
import { type Delivery, isSuspect, SUSPECT_AFTER_LOSSES } from "../../../domain/delivery.ts";
import { LOST_WITH, type LostWith } from "../../../domain/lease.ts";
import { attemptEvent, ended } from "./attempts.ts";
import { die } from "./death.ts";
import { isBounded } from "./length-limits.ts";
import type { Transition } from "./transition.ts";

const NO_ERROR_GIVEN = "Failed, and the consumer gave no error";
const LEASE_RAN_OUT = "Lease expired: the consumer did not answer in time";

export interface Failure {
  /** `lost`: the consumer never answered. */
  outcome: "retry" | "dead" | "lost";
  error?: string | null;
  cause?: string | null;
  delayMs?: number | null;
  lostWith?: LostWith;
  /** If it comes again at once, it goes back to its old place and not to the end. In a queue it always does. */
  keepsPlace?: boolean;
}

/** A suspect that gets an answer was not what crashed its consumers, so the leases that it lost are not held against it. */
function failuresBefore(held: Delivery, { outcome }: Failure): number {
  return outcome !== "lost" && isSuspect(held) ? Math.max(0, held.failures - held.lostLeases) : held.failures;
}

export function hasNoRetryLeft(t: Transition, held: Delivery, failure: Failure): boolean {
  return failuresBefore(held, failure) >= (held.maxRetries ?? t.group(held.groupId).settings.maxRetries);
}

/**
 * Whether something else may have crashed its consumer. A group hands out one suspect at a time, so a suspect is to
 * blame unless its consumer also held one of another group.
 */
function mayBeInnocent(held: Delivery, { lostWith = LOST_WITH.nothing }: Failure): boolean {
  return lostWith >= (isSuspect(held) ? LOST_WITH.suspect : LOST_WITH.others);
}

function recordFailure(
  t: Transition,
  held: Delivery,
  now: number,
  { outcome, error, cause: named }: Failure,
): Delivery {
  const lost = outcome === "lost";
  const given = error || named;
  const cause = t.describeFailure(given || (lost ? LEASE_RAN_OUT : NO_ERROR_GIVEN), named || null);
  const after = ended(held, now);
  after.fingerprint = cause.fingerprint;
  if (lost) after.leaseId = null;
  const event = t.record(after, attemptEvent(after, lost ? "lease_expired" : "failed"));
  event.error = given ? cause.text : null;
  event.fingerprint = cause.fingerprint;
  t.activity.countAttempt(held, "failed", lost ? null : now - held.changedAt);
  t.activity.countError(held.groupId, cause, 1);
  return after;
}

/** Ends an attempt as failed. `sparedForMs` is the delivery's wait if its group's breaker spares it the failure. */
export function fail(t: Transition, held: Delivery, now: number, failure: Failure, sparedForMs: number | null): void {
  const group = t.group(held.groupId);
  const { settings, queue } = group;
  const after = recordFailure(t, held, now, failure);
  // A queue has no suspects, since its consumers count on getting everything back in order.
  const innocent = !queue && mayBeInnocent(held, failure);
  const isLast = sparedForMs === null && hasNoRetryLeft(t, held, failure);
  after.failures = failuresBefore(held, failure) + (sparedForMs === null ? 1 : 0);
  if (failure.outcome !== "lost") after.lostLeases = 0;
  // One that would die of a crash becomes a suspect at once, which gives it one more attempt.
  else if (innocent) after.lostLeases = Math.max(held.lostLeases + 1, isLast ? SUSPECT_AFTER_LOSSES : 0);

  if (failure.outcome === "dead") die(t, held, after, "rejected");
  else if (isLast && !innocent) die(t, held, after, "exhausted");
  else {
    // Two suspects that were lost together must not come back together.
    const apartMs = innocent && isSuspect(held) ? Math.round(Math.random() * 2 * (now - held.changedAt)) : 0;
    after.dueAt = now + apartMs + (failure.delayMs ?? sparedForMs ?? retryDelayMs(settings, after.failures));
    after.state = after.dueAt > now ? "retrying" : "pending";
    if (after.state === "pending" && (queue || failure.keepsPlace)) after.dueAt = held.dueAt;
    // A length limit counts what is pending, so there it must be exact.
    after.wakesLate = t.demand.isBusy(group.id) && !isBounded(group);
    t.move(held, after);
  }
}
