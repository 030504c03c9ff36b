import type { NewMessage } from "../../contract/messages.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { cachedTopic } from "../engine/catalog/lookup.ts";
import { toDrafts } from "../publish/draft.ts";
import { publish } from "../publish/publish.ts";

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
export async function produce(broker: Broker, actor: Actor, produced: Produced[]): Promise<void> {
  authorize(actor, "publish");
  const now = broker.clock.now();
  const messages = produced.map(
    ({ data, key, dueAt }): NewMessage => ({ data, key, deliverAt: dueAt > now ? dueAt : null }),
  );
  toDrafts(broker, messages);
  const topics = [...new Set(produced.map(({ topic }) => topic))];
  for (const topic of topics) authorize(actor, "publish", topic);
  for (const topic of topics) await cachedTopic(broker, topic, broker.options.autoCreate);
  const ofTopic = (topic: string): NewMessage[] => messages.filter((_, index) => produced[index]?.topic === topic);
  await Promise.all(topics.map((topic) => publish(broker, actor, topic, ofTopic(topic))));
}
