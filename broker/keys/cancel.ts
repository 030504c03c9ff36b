import type { Cancel } from "../../contract/messages.ts";
import { isWaiting } from "../../contract/states.ts";
import { DEDUP_KEY, deletePublishKeys, readPublishKeys } from "../../db/queue/publish-keys.ts";
import { saveMessageFields } from "../../db/queue/topic-messages.ts";
import type { MessageHead } from "../../domain/message.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import { applyAction } from "../engine/deliveries/actions.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { QueueContext } from "../engine/engine.ts";
import { PUBLISH_RESULTS } from "../engine/messages/publish-results.ts";
import type { Idempotency } from "../engine/messages/used-keys.ts";
import { actOnKey } from "./by-key.ts";

/** A key that a later message has taken over stays. */
async function freeDedupKeys(t: Transition, messages: readonly MessageHead[]): Promise<void> {
  const keyed = messages.filter(({ fields }) => fields?.dedupKey);
  const ids = new Set(keyed.map(({ id }) => id));
  const rows = await readPublishKeys(
    t.tx,
    keyed.map(({ topicId, fields }) => ({ topicId, kind: DEDUP_KEY, key: fields?.dedupKey ?? "" })),
  );
  deletePublishKeys(
    t.tx,
    rows.filter(({ answer }) => ids.has(PUBLISH_RESULTS.decode(answer ?? "[]")[0]?.placed.id ?? 0)),
  );
}

/** Cancels what still waits under a key. `tooLate` counts deliveries that are running, have succeeded or are dead. */
export async function cancelByKey(
  queue: QueueContext,
  actor: Actor,
  topicName: string,
  { key, freeDedupKey }: Cancel,
  idempotency?: Idempotency,
): Promise<{ cancelled: number; tooLate: number }> {
  authorize(actor, ["publish", "operate"], topicName);
  const topic = await requireTopic(queue, topicName);
  const { changed, tooLate } = await actOnKey(
    queue,
    topic,
    key,
    idempotency,
    async (t, { messages, awaited, deliveries }) => {
      const waiting = deliveries.filter(({ state }) => isWaiting(state));
      const waitingIds = new Set(waiting.map(({ messageId }) => messageId));
      const timers = messages.filter(({ id, fields }) => waitingIds.has(id) && (fields?.deliverAt ?? 0) > t.now);
      // A group that catches up with these later finds them cancelled.
      for (const message of new Set([...awaited, ...timers])) {
        message.fields = { ...message.fields, withdrawnBy: actor.name };
        saveMessageFields(t.tx, message);
      }
      await applyAction(t, "cancel", waiting, { by: actor.name });
      if (freeDedupKey) {
        const cancelled = new Set(
          deliveries.filter(({ state }) => isWaiting(state) || state === "cancelled").map(({ messageId }) => messageId),
        );
        await freeDedupKeys(
          t,
          messages.filter(({ id, fields }) => cancelled.has(id) || fields?.withdrawnBy !== undefined),
        );
      }
      return { changed: waiting, awaited };
    },
  );
  return { cancelled: changed, tooLate };
}
