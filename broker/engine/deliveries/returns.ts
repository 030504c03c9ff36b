import { isWaiting } from "../../../contract/states.ts";
import { readLastPulls } from "../../../db/insight/consumers.ts";
import { readWatchedGroupsById } from "../../../db/insight/watched-groups.ts";
import { readGroup } from "../../../db/queue/catalog.ts";
import type { Queryable } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { DeathRecord, MessageHead } from "../../../domain/message.ts";
import { delayTest } from "./delays.ts";

/** Those of the copies that are work to be done where they wait, since their expiry was only a delay. */
async function findDelayed(db: Queryable, deaths: ReadonlyMap<Delivery, DeathRecord>): Promise<Delivery[]> {
  if (deaths.size === 0) return [];
  const ids = [...new Set([...deaths.keys()].map(({ groupId }) => groupId))];
  const [wasDelay, groups, pulls] = await Promise.all([
    delayTest(db, [...deaths.values()]),
    readWatchedGroupsById(db, ids),
    readLastPulls(db, ids),
  ]);
  const forwarding = new Set(groups.filter(({ forwards }) => forwards).map(({ id }) => id));
  return [...deaths]
    .filter(([{ groupId }, death]) =>
      wasDelay(death, { pulled: pulls.has(groupId), forwards: forwarding.has(groupId) }),
    )
    .map(([delivery]) => delivery);
}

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
  const expiries = new Map<Delivery, DeathRecord>();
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
    if (fields?.death && first.expired) expiries.set(delivery, fields.death);
  }
  for (const delivery of await findDelayed(db, expiries)) returns.delete(delivery);
  return returns;
}
