import type { NewMessage } from "../../contract/messages.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { QueueContext } from "../engine/engine.ts";

export interface Produced {
  topic: string;
  data: string;
  key: string | undefined;
  dueAt: number;
}

/**
 * Publishes messages of mixed topics. All are checked before any is stored, because the client sends a refused call
 * three times, and each time would store its good part again.
 */
export async function produce(queue: QueueContext, actor: Actor, produced: Produced[]): Promise<void> {
  authorize(actor, "publish");
  const now = queue.clock.now();
  const messages = produced.map(
    ({ data, key, dueAt }): NewMessage => ({ data, key, deliverAt: dueAt > now ? dueAt : null }),
  );
  queue.engine.publisher.toDrafts(messages);
  const topics = [...new Set(produced.map(({ topic }) => topic))];
  for (const topic of topics) authorize(actor, "publish", topic);
  for (const topic of topics) await queue.engine.catalog.topic(topic, queue.options.autoCreate);
  const ofTopic = (topic: string): NewMessage[] => messages.filter((_, index) => produced[index]?.topic === topic);
  await Promise.all(topics.map((topic) => queue.engine.publisher.publish(actor, topic, ofTopic(topic))));
}
