import type { ErasedCounts } from "../../contract/erasure.ts";
import { entryIn, groupedBy } from "../../contract/lists.ts";
import { isFinished } from "../../contract/states.ts";
import { readTopicNames } from "../../db/erasure/message-places.ts";
import type { Queryable } from "../../db/session.ts";
import type { Delivery } from "../../domain/delivery.ts";
import type { MessageHead } from "../../domain/message.ts";
import { originOf } from "./copies.ts";

const NO_MESSAGES = { messages: 0, copies: 0, deliveries: 0, unfinished: 0 };

export function noCounts(): ErasedCounts {
  return { ...NO_MESSAGES, topics: [], schedules: 0 };
}

/** Adds messages and their deliveries to the counts. */
export async function countMessages(
  view: Queryable,
  counts: ErasedCounts,
  messages: readonly MessageHead[],
  deliveries: readonly Delivery[],
): Promise<void> {
  if (messages.length === 0) return;
  const names = await readTopicNames(view, [...new Set(messages.map(({ topicId }) => topicId))]);
  const byMessage = groupedBy(deliveries, ({ messageId }) => messageId);
  const byTopic = new Map(counts.topics.map((entry) => [entry.topic, entry]));
  for (const message of messages) {
    const topic = names.get(message.topicId) ?? "";
    const own = byMessage.get(message.id) ?? [];
    for (const sums of [counts, entryIn(byTopic, topic, () => ({ topic, ...NO_MESSAGES }))]) {
      sums.messages++;
      if (originOf(message)) sums.copies++;
      sums.deliveries += own.length;
      sums.unfinished += own.filter(({ state }) => !isFinished(state)).length;
    }
  }
  counts.topics = [...byTopic.values()].sort((a, b) => (a.topic < b.topic ? -1 : 1));
}
