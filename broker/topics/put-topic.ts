import { checkExistence, checkUnchanged } from "../../contract/expected-rules.ts";
import { Problem } from "../../contract/problem.ts";
import { TOPIC_DEFAULTS, type Topic, type TopicSettings, type TopicUpdate } from "../../contract/topics.ts";
import { readTopic, updateTopic } from "../../db/queue/catalog.ts";
import { createPartitions } from "../../db/queue/streams.ts";
import { readLastMessageId } from "../../db/queue/topic-messages.ts";
import { saveSearchFields } from "../../db/search/fields.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { describeTopic } from "../engine/catalog/describe.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";
import { differences, withChange } from "./settings.ts";

/** Returns the stream settings with `partitions` filled in, and creates the partitions of a new stream. */
async function settleStream(
  tx: Transaction,
  topic: StoredTopic,
  stream: TopicSettings["stream"],
): Promise<TopicSettings["stream"]> {
  const existing = topic.settings.stream?.partitions;
  if (existing && (!stream || (stream.partitions ?? existing) !== existing)) {
    throw new Problem(
      "conflict",
      `"stream.partitions" is ${existing} and never changes. Use a new topic for another number, or for none.`,
      { reason: "partitions_fixed", partitions: existing },
    );
  }
  if (!stream) return null;
  const partitions = stream.partitions ?? existing ?? 1;
  if (!existing) {
    if ((await readLastMessageId(tx, topic.id)) !== null) {
      throw new Problem(
        "not_empty",
        `"stream" can be set only on an empty topic, and "${topic.name}" has messages. Use a new topic.`,
        { reason: "stream_needs_empty_topic" },
      );
    }
    createPartitions(tx, topic.id, partitions);
  }
  return { ...stream, partitions };
}

export async function putTopic(
  queue: QueueContext,
  actor: Actor,
  name: string,
  change: TopicUpdate,
  create = true,
): Promise<Topic> {
  authorize(actor, "operate", name);
  const before = create && !change.expected ? await readTopic(queue.db, name) : await requireTopic(queue, name);
  const saved = await queue.engine.catalog.change(
    before ?? (await queue.engine.catalog.ensureTopic(name)),
    async (tx, topic) => {
      // Of two requests that both found no topic, the first to change it has created it.
      const isNew = !before && topic.version === 1;
      checkExistence(change.expected, name, !isNew);
      checkUnchanged(topic.settings, change);
      const settings = withChange(topic.settings, TOPIC_DEFAULTS, change);
      settings.stream = await settleStream(tx, topic, settings.stream);
      await updateTopic(tx, topic.id, { settings });
      saveSearchFields(tx, topic.id, topic.settings.searchFields, settings.searchFields);
      audit(queue, tx, actor, {
        action: isNew ? "topic.create" : "topic.update",
        topic: name,
        target: name,
        detail: differences(topic.settings, settings),
      });
      return { ...topic, settings };
    },
  );
  return describeTopic(queue, saved);
}
