import type { DeadReason } from "../../../contract/states.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { Transition } from "./transition.ts";

/** Stand in for an error, so that these dead letters are grouped by cause like any others. */
const CAUSES = {
  expired: "Expired: its TTL ran out while it waited",
  overflow: "Overflow: the group was over its maxLength",
} as const;

/** Moves a delivery to dead. `after` is its copy, with whatever else has changed. Its group must be loaded. */
export function die(t: Transition, before: Delivery, after: Delivery, reason: DeadReason): void {
  after.state = "dead";
  after.deadReason = reason;
  const event = t.record(after, { event: "dead", at: after.changedAt, reason });
  const group = t.group(after.groupId);
  if (group.live && group.settings.deadLetter) t.deaths.push({ delivery: after, event });
  t.move(before, after);
}

export function dieWaiting(t: Transition, before: Delivery, reason: keyof typeof CAUSES): void {
  const cause = t.describeFailure(CAUSES[reason], null);
  t.activity.countError(before.groupId, cause, 0);
  die(t, before, { ...before, changedAt: t.now, fingerprint: cause.fingerprint }, reason);
}

export function hasExpired({ expiresAt }: Delivery, now: number): boolean {
  return expiresAt !== null && expiresAt <= now;
}
