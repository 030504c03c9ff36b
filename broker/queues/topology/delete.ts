import { LIMITS } from "../../../contract/limits.ts";
import { countConsumers } from "../../../db/amqp/consumers.ts";
import { deleteEntries } from "../../../db/amqp/topology.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import { authorize } from "../../access/actor.ts";
import { audit, auditAfterwards } from "../../access/audit.ts";
import { applyAction } from "../../engine/deliveries/actions.ts";
import { lockOldestPending } from "../../engine/deliveries/overflow.ts";
import { unbindQueues } from "../../engine/exchanges/unbind.ts";
import { markGroupsDeleted } from "../../topics/delete.ts";
import { type Caller, DECLARING_RIGHTS } from "../node/caller.ts";
import type { Queues } from "../node/queues.ts";
import { countMessages } from "./declare.ts";
import { accessible, currentTopic, definitionOf, queueIn, readQueue } from "./find.ts";
import { isReplyQueue } from "./names.ts";

export function notForStreams(method: string, name: string, topic: string): Refusal {
  return new Refusal(
    "NOT_IMPLEMENTED",
    `${method} not supported by stream queues ${resourceName("queue", name, topic)}`,
  );
}

/** Returns how many messages were ready. A queue that does not exist is no error. */
export async function deleteQueue(
  queues: Queues,
  caller: Caller,
  name: string,
  { ifUnused, ifEmpty }: { ifUnused: boolean; ifEmpty: boolean },
): Promise<number> {
  const { actor } = caller;
  authorize(actor, DECLARING_RIGHTS, caller.topic);
  // To a client, the name that it got in `reply-to` is no queue.
  if (caller.connection && isReplyQueue(name)) return 0;
  const topic = await queues.engine.catalog.topic(caller.topic, false);
  return queues.changes.run(topic, async (tx) => {
    const found = await readQueue(tx, topic.id, name);
    if (!found) return 0;
    const { group } = accessible(found, name, caller);
    const { temporaryFor = null, owner } = definitionOf(found) ?? {};
    if (temporaryFor !== actor.name && !(owner && caller.connection)) authorize(actor, "operate", topic.name);
    const messages = await countMessages(tx, topic.id, found);
    const fault =
      (ifEmpty && messages > 0 && "not empty") ||
      (ifUnused && group && (await countConsumers(tx, group.id)) > 0 && "in use");
    if (fault)
      throw new Refusal("PRECONDITION_FAILED", `${resourceName("queue", name, topic.name)} ${fault}`, "not_empty");
    const now = queues.clock.now();
    if (group) await markGroupsDeleted(tx, topic.id, [group], now);
    else {
      await deleteEntries(tx, topic.id, "stream", [name], now);
      await unbindQueues(tx, topic.id, [name], now);
    }
    if (temporaryFor === null) {
      audit(queues, tx, actor, {
        action: group ? "group.delete" : "stream.delete",
        topic: topic.name,
        target: name,
        detail: { messages },
      });
    }
    return messages;
  });
}

/** Cancels the deliveries that are ready, so they can still be found and redriven. Returns how many. */
export async function purgeQueue(queues: Queues, caller: Caller, name: string): Promise<number> {
  const { actor } = caller;
  authorize(actor, "operate", caller.topic);
  const topic = await currentTopic(queues, caller.topic);
  const { group } = accessible(queueIn(topic, name), name, caller);
  if (!group) throw notForStreams("queue.purge", name, topic.name);
  // What is published meanwhile stays, so that a busy queue cannot keep it going.
  const ready = await countMessages(queues.db, topic.id, { group });
  let purged = 0;
  for (let step = ready; step > 0 && purged < ready; purged += step) {
    step = await queues.engine.transact(async (t) => {
      t.useGroup(group);
      const oldest = await lockOldestPending(t, group.id, Math.min(ready - purged, LIMITS.batch));
      await applyAction(t, "cancel", oldest, { by: actor.name });
      return oldest.length;
    });
  }
  if (purged > 0 && !group.queue?.temporaryFor) {
    await auditAfterwards(queues, actor, {
      action: "group.purge",
      topic: topic.name,
      target: name,
      detail: { purged },
    });
  }
  return purged;
}
