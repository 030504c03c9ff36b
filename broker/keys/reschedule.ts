import type { Reschedule } from "../../contract/messages.ts";
import { saveMessageFields } from "../../db/queue/topic-messages.ts";
import { type Delivery, moveDue } from "../../domain/delivery.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { QueueContext } from "../engine/engine.ts";
import { checkDeliverAt } from "../engine/messages/draft.ts";
import type { Idempotency } from "../engine/messages/used-keys.ts";
import { actOnKey } from "./by-key.ts";

function moveTo(t: Transition, before: Delivery, dueAt: number, now: number, by: string): void {
  const after: Delivery = { ...before, changedAt: now, leaseId: null, state: dueAt > now ? "scheduled" : "pending" };
  moveDue(after, dueAt);
  t.record(after, { event: "rescheduled", at: now, actor: by });
  if (after.state === "pending") t.mayOverflow(t.group(after.groupId));
  t.move(before, after);
}

/** Moves what is scheduled under a key to another time. `tooLate` counts deliveries that are due, running or finished. */
export async function rescheduleByKey(
  queue: QueueContext,
  actor: Actor,
  topicName: string,
  { key, delayMs, deliverAt }: Reschedule,
  idempotency?: Idempotency,
): Promise<{ rescheduled: number; tooLate: number }> {
  authorize(actor, ["publish", "operate"], topicName);
  const askedAt = deliverAt ?? queue.clock.now() + (delayMs ?? 0);
  checkDeliverAt(askedAt, queue.clock.now());
  const topic = await requireTopic(queue, topicName);
  const { changed, tooLate } = await actOnKey(
    queue,
    topic,
    key,
    idempotency,
    async (t, { messages, awaited, deliveries }) => {
      const { now } = t;
      const dueAt = Math.max(askedAt, now);
      const scheduled = deliveries.filter(({ state }) => state === "scheduled");
      for (const delivery of scheduled) moveTo(t, delivery, dueAt, now, actor.name);
      // The message shows its new time, and a group that catches up with it later goes by that.
      const stillAwaited = awaited.filter(({ fields }) => (fields?.deliverAt ?? 0) > now);
      const movedIds = new Set([...scheduled.map(({ messageId }) => messageId), ...stillAwaited.map(({ id }) => id)]);
      for (const message of messages)
        if (movedIds.has(message.id) && message.fields?.deliverAt !== undefined)
          saveMessageFields(t.tx, { ...message, fields: { ...message.fields, deliverAt: dueAt } });
      return { changed: scheduled, awaited: stillAwaited };
    },
  );
  return { rescheduled: changed, tooLate };
}
