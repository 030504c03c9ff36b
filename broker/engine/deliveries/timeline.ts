import { LIMITS } from "../../../contract/limits.ts";
import type { DeadReason, EventName } from "../../../contract/states.ts";
import { isoTime } from "../../../contract/values.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { HistoryEntry } from "../../../domain/history.ts";
import { attemptEvent } from "./attempts.ts";
import type { NewEvent } from "./transition.ts";

export interface TimelineEvent {
  at: string;
  event: EventName;
  attempt?: number;
  consumer?: string;
  version?: string;
  /** From the lease to its end. */
  durationMs?: number;
  error?: string;
  fingerprint?: string;
  by?: string;
  reason?: DeadReason;
  copyId?: string;
}

/** The last events of a delivery that only its own row tells of. They become history rows if anything follows them. */
export function implicitEvents(delivery: Delivery): NewEvent[] {
  const events: NewEvent[] = [];
  if (delivery.state === "succeeded" && delivery.events === 0) events.push(attemptEvent(delivery, "succeeded"));
  if (delivery.archivedAt !== null)
    events.push({ event: "archived", at: delivery.archivedAt, actor: delivery.archivedBy });
  return events;
}

function present(event: NewEvent): TimelineEvent {
  return {
    at: isoTime(event.at),
    event: event.event,
    attempt: event.attempt ?? undefined,
    consumer: event.consumer ?? undefined,
    version: event.version ?? undefined,
    durationMs: event.leasedAt == null ? undefined : event.at - event.leasedAt,
    error: event.error ?? undefined,
    fingerprint: event.fingerprint ?? undefined,
    by: event.actor ?? undefined,
    reason: event.reason ?? undefined,
    copyId: event.copyId == null ? undefined : String(event.copyId),
  };
}

/** A delivery's events, oldest first. `rows` may hold other groups' rows too. */
export function timelineOf(
  message: { publishedAt: number },
  delivery: Delivery,
  rows: readonly HistoryEntry[],
): TimelineEvent[] {
  const events: NewEvent[] = [{ event: "published", at: message.publishedAt }];
  for (const event of [...rows.filter(({ groupId }) => groupId === delivery.groupId), ...implicitEvents(delivery)]) {
    const { leasedAt, attempt, consumer, version } = event;
    if (leasedAt != null) events.push({ event: "leased", at: leasedAt, attempt, consumer, version });
    events.push(event);
  }
  if (delivery.state === "processing") events.push({ ...attemptEvent(delivery, "leased"), leasedAt: null });
  return events.map(present);
}

/** How many leases have been dropped from the middle of the history. */
export function omittedAttempts({ leaseCount, state }: Delivery): number {
  return Math.max(0, leaseCount - Number(state === "processing") - LIMITS.firstAttemptsKept - LIMITS.lastAttemptsKept);
}
