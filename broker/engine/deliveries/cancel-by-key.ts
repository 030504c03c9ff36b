import { isWaiting } from "../../../contract/states.ts";
import { readGroups, readTopicsById, readTopicVersions } from "../../../db/queue/catalog.ts";
import { lockDeliveries, readDeliveries } from "../../../db/queue/find-deliveries.ts";
import { readMessageIdsByKey } from "../../../db/queue/messages.ts";
import { lockMessages, saveMessageFields } from "../../../db/queue/topic-messages.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { type DeliveryRef, refKey } from "../../../domain/delivery.ts";
import type { MessageHead } from "../../../domain/message.ts";
import { type Actor, authorize } from "../../access/actor.ts";
import type { Broker } from "../../broker.ts";
import { requireTopic } from "../catalog/lookup.ts";
import { applyAction } from "./actions.ts";
import { transact } from "./transact.ts";
import type { Transition } from "./transition.ts";

const DELIVERIES_PER_STEP = 2000;

interface Step {
  cancelled: number;
  /** The deliveries that were not waiting, or do not exist. */
  others: DeliveryRef[];
  lastId: number | undefined;
}

/** Marks messages that a group has yet to catch up with, so that it finds them cancelled. Returns how many. */
function withdraw(
  t: Transition,
  messages: readonly MessageHead[],
  groups: readonly StoredGroup[],
  awaitsFirstGroup: boolean,
  by: string,
): number {
  const awaited = messages.filter(
    ({ id, fields }) =>
      fields?.withdrawnBy === undefined &&
      (awaitsFirstGroup || groups.some(({ backfill }) => backfill && id > backfill.afterId && id <= backfill.lastId)),
  );
  for (const message of awaited)
    saveMessageFields(t.tx, { ...message, fields: { ...message.fields, withdrawnBy: by } });
  return awaited.length;
}

async function cancelSome(t: Transition, topicId: number, key: string, afterId: number, by: string): Promise<Step> {
  await readTopicVersions(t.tx, [topicId], true);
  const [topic] = await readTopicsById(t.tx, [topicId]);
  const groups = await readGroups(t.tx, [topicId]);
  const limit = Math.ceil(DELIVERIES_PER_STEP / (groups.length + 1));
  const ids = await readMessageIdsByKey(t.tx, topicId, key, afterId, limit);
  let cancelled = 0;
  if (!topic?.hadGroup || groups.some(({ backfill }) => backfill)) {
    // With the messages locked, no backfill can pass them, so its progress must be read after that.
    const messages = await lockMessages(t.tx, ids);
    cancelled = withdraw(t, messages, await readGroups(t.tx, [topicId]), !topic?.hadGroup, by);
  }
  const refs = groups.flatMap(({ id: groupId }) => ids.map((messageId) => ({ groupId, messageId })));
  const waiting = (await lockDeliveries(t.tx, refs, ["fresh", "detours"])).filter(({ state }) => isWaiting(state));
  await applyAction(t, "cancel", waiting, { by });
  const done = new Set(waiting.map(refKey));
  const counted = topic?.hadGroup ? cancelled + waiting.length : Math.max(cancelled, waiting.length);
  return { cancelled: counted, others: refs.filter((ref) => !done.has(refKey(ref))), lastId: ids[limit - 1] };
}

/** Cancels what still waits under a key. `tooLate` counts deliveries that are running, have succeeded or are dead. */
export async function cancelByKey(
  broker: Broker,
  actor: Actor,
  topicName: string,
  key: string,
): Promise<{ cancelled: number; tooLate: number }> {
  authorize(actor, ["publish", "operate"], topicName);
  const topic = await requireTopic(broker, topicName);
  const total = { cancelled: 0, tooLate: 0 };
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const from: number = afterId;
    const { cancelled, others, lastId } = await transact(broker, (t) => cancelSome(t, topic.id, key, from, actor.name));
    const rest = others.length > 0 ? await broker.db.snapshot((view) => readDeliveries(view, others)) : [];
    total.cancelled += cancelled;
    total.tooLate += rest.filter(({ state }) => state !== "cancelled").length;
    afterId = lastId;
  }
  return total;
}
