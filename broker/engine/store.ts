import { LRUCache } from "lru-cache";
import { LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../contract/links.ts";
import { insertMessages } from "../../db/queue/messages.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredGroup, StoredTopic } from "../../domain/catalog.ts";
import type { StoredMessage } from "../../domain/message.ts";
import { dieWaiting } from "./deliveries/death.ts";
import { firstDelivery, fitToQueue } from "./deliveries/first-delivery.ts";
import type { Transition } from "./deliveries/transition.ts";
import { admit, type PublishAnswer, type RepeatingTopics, type RoutedRequests } from "./messages/admit.ts";
import { dueAtOf } from "./messages/draft.ts";
import { keyAtPath } from "./messages/key-path.ts";
import { isWorthKeeping } from "./messages/recent.ts";
import { responseBytesOf } from "./messages/response-size.ts";
import { isUnroutable, type Routed } from "./messages/routing.ts";
import { assignQueueOffsets, type StreamAppender } from "./streams/append.ts";

/** Adds new messages to indexes that are not the engine's, in the transaction that stores them. */
export type IndexMessages = (
  tx: Transaction,
  stored: readonly { topic: StoredTopic; message: StoredMessage }[],
) => void;

function toMessage({ topic, draft, delayed: held }: Routed, now: number): StoredMessage {
  const { body, size } = draft;
  const { keyPath } = topic.settings;
  const dueAt = dueAtOf(draft, now) + (held?.ms ?? 0);
  const delayed = dueAt > now || draft.fields?.deliverAt !== undefined;
  const fields = delayed ? { ...draft.fields, deliverAt: dueAt > now ? dueAt : undefined } : draft.fields;
  const key = draft.key ?? (keyPath !== null && typeof body === "string" ? keyAtPath(body, keyPath) : null);
  const responseBytes = responseBytesOf({ key, fields, body, size });
  return { id: 0, topicId: topic.id, publishedAt: now, key, fields, size, responseBytes, body };
}

/** A copy that is edited, or sent back by a redrive, is meant for the groups that it names and not for a stream's readers. */
function joinsStream({ topic, draft: { fields } }: Routed): boolean {
  if (topic.settings.stream === null || fields?.exchange !== undefined) return false;
  if (!fields?.onlyGroups) return true;
  return fields.headers?.[ORIGIN_HEADERS.reason] !== "edited" && fields.death?.reason !== "forwarded";
}

function addDelivery(
  t: Transition,
  { delayed, overflows }: Routed,
  group: StoredGroup,
  message: StoredMessage,
  now: number,
): void {
  const isEarly = delayed?.ms && !delayed.groups.has(group);
  const own = isEarly
    ? { ...message, fields: { ...message.fields, deliverAt: (message.fields?.deliverAt ?? 0) - delayed.ms } }
    : message;
  const delivery = firstDelivery(group.id, group.settings.ttlMs, own, now);
  t.useGroupUnlessKnown(group);
  if (group.queue) fitToQueue(t, group, delivery);
  if (overflows?.includes(group)) dieWaiting(t, delivery, "overflow", null);
  else {
    // What a redrive sends back pushes nothing out.
    if (delivery.state === "pending" && message.fields?.death?.reason !== "forwarded") t.mayOverflow(group);
    t.move(null, delivery);
  }
}

/** Stores messages with their deliveries and stream offsets. The transaction must hold their topics. */
export class MessageStore {
  private readonly streams: StreamAppender;
  private readonly indexMessages: IndexMessages;
  private readonly repeating: RepeatingTopics = new LRUCache({ max: LIMITS.topics, ttl: MINUTE_MS });

  constructor(streams: StreamAppender, indexMessages: IndexMessages) {
    this.streams = streams;
    this.indexMessages = indexMessages;
  }

  /** Stores the requests that can be stored, and answers each. */
  async storeRequests(t: Transition, requests: RoutedRequests): Promise<PublishAnswer[]> {
    if (requests.requests.length === 0) return [];
    const { answers, accepted, keys } = await admit(t, requests, this.repeating);
    await this.store(t, accepted);
    keys.save(t.now);
    return answers;
  }

  async store(t: Transition, all: readonly Routed[]): Promise<void> {
    const routed = all.filter((item) => !isUnroutable(item));
    if (routed.length < all.length) {
      for (const { topic, draft } of all.filter(isUnroutable))
        t.committed.dropped.push({ topicId: topic.id, fields: draft.fields });
    }
    if (routed.length === 0) return;
    const { now } = t;
    const entries = routed.map((item) => ({
      item,
      topic: item.topic,
      message: toMessage(item, now),
      refs: item.groups.length + (item.streams?.length ?? 0) + (joinsStream(item) ? 1 : 0),
      publisherId: item.draft.publisherId ?? null,
    }));
    const streamed = entries.filter(({ item }) => joinsStream(item));
    const appendToStreams = streamed.length > 0 ? await this.streams.assignOffsets(t, streamed) : undefined;
    const queued = entries.filter(({ item }) => item.streams?.length);
    const appendToQueues = queued.length > 0 ? await assignQueueOffsets(t, queued) : undefined;
    await insertMessages(t.tx, entries);
    appendToStreams?.();
    appendToQueues?.();
    this.indexMessages(t.tx, entries);

    for (const { item, message } of entries) {
      const { placed, groups, topic } = item;
      t.committed.stored.set(topic.name, (t.committed.stored.get(topic.name) ?? 0) + 1);
      placed.id = message.id;
      placed.groups = groups.length;
      placed.partition = message.fields?.partition;
      placed.offset = message.fields?.offset;
      for (const group of groups) addDelivery(t, item, group, message, now);
      // Large ones are left out, so that a transaction that forwards many does not hold them all.
      if (groups.length > 0 && isWorthKeeping(message))
        t.committed.messages.set(message.id, { message, groupsLeft: groups.length });
    }
  }
}
