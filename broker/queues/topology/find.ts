import { readEntry } from "../../../db/amqp/topology.ts";
import { readGroup } from "../../../db/queue/catalog.ts";
import type { Transaction } from "../../../db/session.ts";
import type { QueueDefinition, StreamQueue } from "../../../domain/amqp/queue.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import { topicNotFound } from "../../engine/catalog/lookup.ts";
import type { QueueContext } from "../../engine/engine.ts";
import type { Caller } from "../node/caller.ts";

/** What goes by a queue's name: a group, whether or not it was declared as a queue, or else a stream. */
export type FoundQueue = { group: StoredGroup; stream?: undefined } | { group?: undefined; stream: StreamQueue };

export function definitionOf({ group, stream }: FoundQueue): QueueDefinition | null {
  return stream ?? group.queue;
}

function found(group: StoredGroup | undefined, stream: StreamQueue | undefined): FoundQueue | undefined {
  return group ? { group } : stream && { stream };
}

export function queueIn(topic: CachedTopic, name: string): FoundQueue | undefined {
  return found(topic.groups.get(name), topic.topology.streams.get(name));
}

export async function readQueue(tx: Transaction, topicId: number, name: string): Promise<FoundQueue | undefined> {
  return found(...(await Promise.all([readGroup(tx, topicId, name), readEntry(tx, topicId, "stream", name)])));
}

/** The topic as it is now, whatever other nodes have done. */
export async function currentTopic({ engine }: QueueContext, name: string): Promise<CachedTopic> {
  const topic = await engine.catalog.reload(name);
  if (!topic) throw topicNotFound(name);
  return topic;
}

export function notFound(kind: "queue" | "exchange", name: string, topic: string): Refusal {
  return new Refusal("NOT_FOUND", `no ${resourceName(kind, name, topic)}`);
}

export function locked(name: string, topic: string): Refusal {
  const why =
    "It could be originally declared on another connection or the exclusive property value does not match that of the original declaration.";
  return new Refusal(
    "RESOURCE_LOCKED",
    `cannot obtain exclusive access to locked ${resourceName("queue", name, topic)}. ${why}`,
  );
}

/** Throws unless the queue exists and is not another connection's. Over HTTP, rights alone decide. */
export function accessible(queue: FoundQueue | undefined, name: string, { topic, connection }: Caller): FoundQueue {
  if (!queue) throw notFound("queue", name, topic);
  const owner = definitionOf(queue)?.owner;
  if (owner && connection && owner !== connection.id) throw locked(name, topic);
  return queue;
}
