import { Problem } from "../../../contract/problem.ts";
import { authorize } from "../../access/actor.ts";
import type { ClientCaller } from "../node/caller.ts";
import { LEASE_MS } from "../node/leases.ts";
import type { Queues } from "../node/queues.ts";
import { countMessages } from "../topology/declare.ts";
import { notForStreams } from "../topology/delete.ts";
import { accessible, currentTopic, notFound, queueIn } from "../topology/find.ts";
import { type DeliveredMessage, deliver } from "./delivered.ts";

/** Takes the next message if there is one, with the number of those that are left. */
export async function getMessage(
  queues: Queues,
  caller: ClientCaller,
  name: string,
  noAck: boolean,
): Promise<(DeliveredMessage & { messageCount: number }) | undefined> {
  const { actor, topic: topicName, connection } = caller;
  const { engine, db, leases } = queues;
  authorize(actor, "consume", topicName, name);
  const known = engine.catalog.peek(topicName);
  const topic = known?.groups.get(name)?.queue?.owner === null ? known : await currentTopic(queues, topicName);
  const { group } = accessible(queueIn(topic, name), name, caller);
  if (!group) throw notForStreams("basic.get", name, topicName);
  if (!noAck) await queues.connections.ensureSaved(caller);
  const terms = {
    max: 1,
    leaseMs: LEASE_MS,
    consumer: connection.consumer,
    version: connection.version,
    autoAck: noAck,
  };
  const [granted] = await engine.puller
    .pull(actor, { topic: topicName, group: name }, terms, { waitMs: 0 })
    .catch((error: unknown) => {
      throw error instanceof Problem && error.code === "group_not_found" ? notFound("queue", name, topicName) : error;
    });
  if (!granted) return undefined;
  // The message is taken, so it is sent even if the rest cannot be counted.
  const messageCount = await countMessages(db, topic.id, { group }).catch(() => 0);
  const current = engine.catalog.peek(topicName)?.groups.get(name) ?? group;
  return { ...deliver(leases, current, granted, noAck), messageCount };
}
