import { insertMessages } from "../../db/queue/messages.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { StoredMessage } from "../../domain/message.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";
import { firstDelivery } from "../engine/deliveries/first-delivery.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import { assignOffsets } from "../engine/streams/append.ts";
import { indexMessages } from "../search/index-messages.ts";
import { weigh } from "../weight.ts";
import type { Draft } from "./draft.ts";
import { keyAtPath } from "./key-path.ts";
import { isWorthKeeping } from "./recent.ts";

/** Where a message ended up. */
export interface Placement {
  id: number;
  groups: number;
  partition?: number;
  offset?: number;
}

export interface Routed {
  /** Held by the transaction. */
  topic: CachedTopic;
  draft: Draft;
  groups: StoredGroup[];
  /** Filled in by `storeMessages`. */
  placed: Placement;
}

/** A time in the past means now. */
export function dueAtOf({ delayMs, fields }: Draft, now: number): number {
  return Math.max(now, fields?.deliverAt ?? now + (delayMs ?? 0));
}

function toMessage({ topic, draft }: Routed, now: number): StoredMessage {
  const { body, size } = draft;
  const { keyPath } = topic.settings;
  const dueAt = dueAtOf(draft, now);
  const delayed = dueAt > now || draft.fields?.deliverAt !== undefined;
  const fields = delayed ? { ...draft.fields, deliverAt: dueAt > now ? dueAt : undefined } : draft.fields;
  const key = draft.key ?? (keyPath !== null && typeof body === "string" ? keyAtPath(body, keyPath) : null);
  return {
    id: 0,
    topicId: topic.id,
    publishedAt: now,
    key,
    fields,
    size,
    responseBytes: weigh(body, size, fields),
    body,
  };
}

/** Stores messages with their deliveries and stream offsets. */
export async function storeMessages(t: Transition, routed: readonly Routed[]): Promise<void> {
  if (routed.length === 0) return;
  const { now } = t;
  const entries = routed.map((item) => ({
    item,
    message: toMessage(item, now),
    refs: item.groups.length + (item.topic.settings.stream ? 1 : 0),
  }));
  const streamed = entries
    .filter(({ item }) => item.topic.settings.stream)
    .map(({ item, message }) => ({ topic: item.topic, message }));
  const appendToStreams = streamed.length > 0 ? await assignOffsets(t, streamed) : undefined;
  await insertMessages(t.tx, entries);
  appendToStreams?.();
  indexMessages(
    t.tx,
    entries.map(({ item, message }) => ({ topic: item.topic, message })),
  );

  for (const { item, message } of entries) {
    const { placed, groups } = item;
    placed.id = message.id;
    placed.groups = groups.length;
    placed.partition = message.fields?.partition;
    placed.offset = message.fields?.offset;
    for (const group of groups) {
      const delivery = firstDelivery(group.id, group.settings.ttlMs, message, now);
      t.useGroup(group);
      if (delivery.state === "pending") t.mayOverflow(group);
      t.move(null, delivery);
    }
  }
  for (const { item, message } of entries) {
    // Large ones are left out, so that a transaction that forwards many does not hold them all.
    if (item.groups.length > 0 && isWorthKeeping(message))
      t.newMessages.set(message.id, { message, pullsLeft: item.groups.length });
  }
}
