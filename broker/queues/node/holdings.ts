import {
  countConsumers,
  deleteExclusiveQueue,
  deleteQueueConsumer,
  type Holder,
  readHoldings,
} from "../../../db/amqp/consumers.ts";
import { readGroupsById } from "../../../db/queue/catalog.ts";
import { markActive } from "../../../db/queue/consumers.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Ground } from "../../ground/ground.ts";
import { markGroupsDeleted } from "../../topics/delete.ts";
import type { TopologyChanges } from "./changes.ts";

const AT_ONCE = 200;

type Parts = Pick<Ground, "db" | "clock"> & { changes: TopologyChanges };

async function deleteIfLive(tx: Transaction, groupId: number, now: number): Promise<void> {
  const [group] = await readGroupsById(tx, [groupId]);
  if (group?.live) await markGroupsDeleted(tx, group.topicId, [group], now);
}

/**
 * Ends a consumer, or with null the ownership of an exclusive queue. A queue that lived only for that is deleted,
 * but as in RabbitMQ a durable auto-delete queue outlasts the loss of a node.
 */
export function endHolding(
  { clock, changes }: Parts,
  group: StoredGroup,
  consumerId: number | null,
  withNode = false,
): Promise<void> {
  const endsWithLast = group.queue?.autoDelete && !(withNode && group.queue.durable);
  return changes.run({ id: group.topicId, name: group.topicName }, async (tx) => {
    if (consumerId === null) deleteExclusiveQueue(tx, group.id);
    else deleteQueueConsumer(tx, consumerId);
    const isOver = consumerId === null || (endsWithLast && (await countConsumers(tx, group.id)) === 0);
    if (isOver) await deleteIfLive(tx, group.id, clock.now());
    else if (group.settings.expiresAfterMs !== null) markActive(tx, group.id, clock.now());
  });
}

/** Ends the consumers and exclusive queues of a connection, or of a whole node. */
export async function endHoldings(parts: Parts, holder: Holder): Promise<void> {
  for (;;) {
    const holdings = await readHoldings(parts.db, holder, AT_ONCE);
    if (holdings.length === 0) return;
    const groups = new Map(
      (
        await readGroupsById(
          parts.db,
          holdings.map(({ groupId }) => groupId),
        )
      ).map((group) => [group.id, group]),
    );
    await Promise.all(
      holdings.map(({ groupId, consumerId }) => {
        const group = groups.get(groupId);
        return group && endHolding(parts, group, consumerId, holder.connectionId === undefined);
      }),
    );
    if (holdings.length < AT_ONCE || groups.size === 0) return;
  }
}
