import type { Action } from "../../../contract/states.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import { deleteOutputs } from "../../../db/queue/outputs.ts";
import { lockMessages, saveMessageFields } from "../../../db/queue/topic-messages.ts";
import { type Delivery, moveDue } from "../../../domain/delivery.ts";
import type { HistoryEntry } from "../../../domain/history.ts";
import type { MessageHead } from "../../../domain/message.ts";
import { fitToQueue, takeTerms } from "./first-delivery.ts";
import { findReturns, hasReturnedFromElsewhere } from "./returns.ts";
import { implicitEvents } from "./timeline.ts";
import type { Transition } from "./transition.ts";

export interface ActionOptions {
  /** Who acts; null for retention. */
  by: string | null;
  /** Whether an operation wants to hear how a retried or redriven delivery finishes. */
  watched?: boolean;
}

const EVENT_OF = { retry: "retried", redrive: "redriven", cancel: "cancelled", restore: "restored" } as const;

function retry(after: Delivery, now: number): void {
  after.state = "pending";
  moveDue(after, Math.min(after.dueAt, now));
}

function redrive(t: Transition, after: Delivery, message: MessageHead): void {
  const group = t.group(after.groupId);
  const now = after.changedAt;
  if (after.state === "succeeded") after.generation++;
  after.state = "pending";
  after.dueAt = now;
  after.failures = after.lostLeases = 0;
  after.deadReason = null;
  after.responseBytes = message.responseBytes;
  takeTerms(after, group.settings.ttlMs, message);
  if (group.queue) fitToQueue(t, group, after);
}

/** Ends a delivery in its dead-letter queue. Its copy goes on in its place, also for an operation that watches it. */
function sendBack(t: Transition, after: Delivery, message: MessageHead, event: HistoryEntry): void {
  if (after.state !== "succeeded") after.state = "cancelled";
  after.deadReason = null;
  const death = message.fields?.death;
  if (!death || hasReturnedFromElsewhere(message, after)) return;
  t.returns.push({ delivery: { ...after, responseBytes: message.responseBytes }, event });
  after.watched = false;
  death.returnedFrom = after.groupId;
  saveMessageFields(t.tx, message);
}

/** Applies an action to locked deliveries, in the order given. The caller has checked `actionApplies` for each. */
export async function applyAction(
  t: Transition,
  action: Action,
  deliveries: readonly Delivery[],
  { by, watched = false }: ActionOptions,
): Promise<void> {
  const redriven = action === "redrive" ? deliveries : [];
  const [messages] = await Promise.all([
    readMessageHeads(
      t.tx,
      redriven.map(({ messageId }) => messageId),
    ),
    t.loadGroupsOf(redriven),
  ]);
  const returns = await findReturns(t.tx, redriven, messages);
  // What it reported last time would pass for the result of its next run.
  deleteOutputs(
    t.tx,
    redriven.filter((delivery) => !returns.has(delivery)),
  );
  const returningIds = [...new Set([...returns.keys()].map(({ messageId }) => messageId))].sort((a, b) => a - b);
  // Locked, since another transaction may be sending one back from another queue.
  if (returningIds.length > 0)
    for (const message of await lockMessages(t.tx, returningIds)) messages.set(message.id, message);
  const { now } = t;
  for (const before of deliveries) {
    if (action === "delete") {
      t.move(before, null);
      continue;
    }
    const after = by === null ? { ...before } : { ...before, changedAt: now, leaseId: null };
    if (action === "archive") {
      t.move(before, { ...after, archivedAt: now, archivedBy: by });
      continue;
    }
    for (const event of implicitEvents(before)) t.record(after, event);
    const event = t.record(after, { event: EVENT_OF[action], at: now, actor: by });
    if (returns.has(before)) {
      after.watched ||= watched;
      sendBack(t, after, messages.get(before.messageId) as MessageHead, event);
      t.move(before, { ...after, archivedAt: now, archivedBy: by });
      continue;
    }
    after.archivedAt = after.archivedBy = null;
    if (action === "cancel") after.state = "cancelled";
    if (action === "retry") retry(after, now);
    if (action === "redrive") redrive(t, after, messages.get(after.messageId) as MessageHead);
    if (action === "retry" || action === "redrive") after.watched ||= watched;
    t.move(before, after);
  }
}
