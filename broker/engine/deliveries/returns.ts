import { isWaiting } from "../../../contract/states.ts";
import { readGroup } from "../../../db/queue/catalog.ts";
import type { Queryable } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { MessageHead } from "../../../domain/message.ts";
import { delayTest, type WaitingCopy } from "./delays.ts";

/**
 * A redrive sends the copy that a dead-letter exchange has made back to the queue of its first death. This gives that
 * queue for each such delivery, if it still exists.
 */
export async function findReturns(
  db: Queryable,
  deliveries: readonly Delivery[],
  messages: ReadonlyMap<number, MessageHead>,
): Promise<Map<Delivery, StoredGroup>> {
  const returns = new Map<Delivery, StoredGroup>();
  const waiting = new Map<Delivery, WaitingCopy>();
  const queues = new Map<string, StoredGroup | undefined>();
  for (const delivery of deliveries) {
    const { fields, topicId = 0 } = messages.get(delivery.messageId) ?? {};
    const first = fields?.death?.first;
    // One that expired and was then handled here had only been delayed, so its place is here.
    if (!first || delivery.state === "processing" || (first.expired && !isWaiting(delivery.state))) continue;
    const key = `${topicId} ${first.group}`;
    if (!queues.has(key)) queues.set(key, await readGroup(db, topicId, first.group));
    const queue = queues.get(key);
    if (!queue || queue.id === delivery.groupId) continue;
    returns.set(delivery, queue);
    if (fields?.death && isWaiting(delivery.state))
      waiting.set(delivery, { groupId: delivery.groupId, death: fields.death });
  }
  // What was only delayed is work to be done where it waits.
  const wasDelayed = await delayTest(db, [...waiting.values()]);
  for (const [delivery, copy] of waiting) if (wasDelayed(copy)) returns.delete(delivery);
  return returns;
}

/** A copy that is in several dead-letter queues goes back from one of them only. */
export function hasReturnedFromElsewhere({ fields }: MessageHead, { groupId }: Delivery): boolean {
  return (fields?.death?.returnedFrom ?? groupId) !== groupId;
}
