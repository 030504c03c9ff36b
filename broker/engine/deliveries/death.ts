import type { DeadReason } from "../../../contract/states.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { Transition } from "./transition.ts";

/** Stand in for an error, so that these dead letters are grouped by cause like any others. */
const CAUSES = {
  expired: "Expired: its TTL ran out while it waited",
  overflow: "Overflow: the group was over its maxLength",
} as const;

/** Moves a delivery to dead. `after` is its copy, with whatever else has changed. Its group must be loaded. */
export function die(t: Transition, before: Delivery | null, after: Delivery, reason: DeadReason): void {
  after.state = "dead";
  after.deadReason = reason;
  const event = t.record(after, { event: "dead", at: after.changedAt, reason });
  const group = t.group(after.groupId);
  if (group.live && (group.settings.deadLetter || group.queue?.rules.deadLetter))
    t.deaths.push({ delivery: after, event });
  t.move(before, after);
}

/** Counts the cause of a death that no attempt brought about. */
export function blame(t: Transition, delivery: Delivery, reason: keyof typeof CAUSES): void {
  const cause = t.describeFailure(CAUSES[reason], null);
  t.activity.countError(delivery.groupId, cause, 0);
  delivery.fingerprint = cause.fingerprint;
}

/** `before` is null for a delivery that dies as it is published. */
export function dieWaiting(
  t: Transition,
  waiting: Delivery,
  reason: keyof typeof CAUSES,
  before: Delivery | null = waiting,
): void {
  const after = { ...waiting, changedAt: t.now, fingerprint: null };
  // Expiry into a dead-letter exchange is how AMQP programs delay a message. It is blamed only if it is not forwarded.
  if (reason !== "expired" || !t.group(after.groupId).queue?.rules.deadLetter) blame(t, after, reason);
  die(t, before, after, reason);
}

export function hasExpired({ expiresAt }: Delivery, now: number): boolean {
  return expiresAt !== null && expiresAt <= now;
}
