import { setTimeout as sleep } from "node:timers/promises";
import type { GroupSettings } from "../../contract/groups.ts";
import { missedBy } from "../../contract/routing.ts";
import { readBackfillingGroupIds, reviseGroups, tryLockGroup, updateGroups } from "../../db/queue/catalog.ts";
import { ID_ORDER_SLACK_MS, idAtTime } from "../../db/queue/id-at-time.ts";
import { lockMessages, readLastMessageId, readMessageIds, retainMessages } from "../../db/queue/topic-messages.ts";
import { unlist } from "../../db/queue/unheld.ts";
import type { Transaction } from "../../db/session.ts";
import { type Backfill, isTemporary } from "../../domain/catalog.ts";
import { firstDelivery } from "../engine/deliveries/first-delivery.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";

const STEP = 1000;
const WHILE_CALLER_WAITS_MS = 1000;
const LOCKED_RETRY_MS = 10;
/** Puts a backfilled delivery ahead, under its order key, of all that were published since the group began. */
const BEFORE_LIVE_TRAFFIC = -(2 ** 52);

/**
 * Call it with the topic locked for change. Every publish then has either committed, with an id up to `lastId`, or
 * will see the new group itself, so none is missed or doubled.
 */
export async function planBackfill(
  tx: Transaction,
  topicId: number,
  from: "earliest" | "latest" | number,
  { filter, ttlMs }: GroupSettings,
): Promise<Backfill | null> {
  const lastId = from === "latest" ? null : await readLastMessageId(tx, topicId);
  if (lastId === null) return null;
  if (typeof from !== "number") return { afterId: 0, lastId, since: 0, filter, ttlMs };
  return { afterId: (await idAtTime(tx, from - ID_ORDER_SLACK_MS)) - 1, lastId, since: from, filter, ttlMs };
}

/** `locked`: another transaction holds the group, most likely to take this same step. */
function step(queue: QueueContext, groupId: number): Promise<"more" | "done" | "locked"> {
  return queue.engine.transact(async (t) => {
    const group = await tryLockGroup(t.tx, groupId);
    if (!group) return "locked";
    if (!group.live || !group.backfill) return "done";
    const { afterId, lastId, since, filter, ttlMs } = group.backfill;
    t.useGroup(group);
    const ids = await readMessageIds(t.tx, group.topicId, afterId, lastId, STEP);
    const matching = (await lockMessages(t.tx, ids)).filter(
      ({ publishedAt, fields }) =>
        publishedAt >= since &&
        fields?.exchange === undefined &&
        (fields?.onlyGroups?.includes(group.name) ?? missedBy(filter, fields?.routingKey, fields?.headers) === null),
    );
    retainMessages(
      t.tx,
      matching.map(({ id }) => id),
    );
    if (!isTemporary(group)) unlist(t.tx, matching);
    for (const message of matching) {
      const delivery = firstDelivery(group.id, ttlMs, message, t.now);
      if (message.fields?.withdrawnBy !== undefined) {
        delivery.state = "cancelled";
        delivery.changedAt = t.now;
        t.record(delivery, { event: "cancelled", at: t.now, actor: message.fields.withdrawnBy });
      } else if (delivery.orderKey !== null) delivery.orderSeq = BEFORE_LIVE_TRAFFIC + message.id;
      t.move(null, delivery);
    }
    t.mayOverflow(group);
    const reached = ids[STEP - 1];
    if (reached !== undefined) {
      await updateGroups(t.tx, [group.id], { backfill: { ...group.backfill, afterId: reached } });
      return "more";
    }
    await reviseGroups(t.tx, group.topicId, [group.id], { backfill: null });
    t.committed.revisedTopics.add(group.topicName);
    return "done";
  });
}

/** Finishes a short catch-up before the caller is answered, and leaves a long one to upkeep. */
export async function catchUpBriefly(queue: QueueContext, groupId: number): Promise<void> {
  const until = performance.now() + WHILE_CALLER_WAITS_MS;
  while (performance.now() < until) {
    const state = await step(queue, groupId);
    if (state === "done") return;
    if (state === "locked") await sleep(LOCKED_RETRY_MS);
  }
  queue.upkeep.wake("backfill");
}

export const backfillTask = (queue: QueueContext): UpkeepTask => ({
  name: "backfill",
  everyMs: 1000,
  async step(): Promise<boolean> {
    let more = false;
    for (const groupId of await readBackfillingGroupIds(queue.db))
      more = (await step(queue, groupId)) === "more" || more;
    return more;
  },
});
