import { Problem } from "../../../contract/problem.ts";
import { insertTopic, readGroup, readTopic } from "../../../db/queue/catalog.ts";
import type { StoredGroup, StoredTopic } from "../../../domain/catalog.ts";
import type { Broker } from "../../broker.ts";
import type { Ground } from "../../ground/ground.ts";
import { type CachedTopic, catalogOf } from "./cache.ts";

export function topicNotFound(topic: string): Problem {
  return new Problem("topic_not_found", `There is no topic "${topic}". Check the name, or create it with PUT.`);
}

export function groupNotFound(topic: string, group: string): Problem {
  return new Problem(
    "group_not_found",
    `The topic "${topic}" has no group "${group}". Check the name, or create it with PUT.`,
  );
}

export async function requireTopic({ db }: Pick<Ground, "db">, name: string): Promise<StoredTopic> {
  const topic = await readTopic(db, name);
  if (!topic) throw topicNotFound(name);
  return topic;
}

export async function requireGroup({ db }: Pick<Ground, "db">, topicName: string, name: string): Promise<StoredGroup> {
  const group = await readGroup(db, (await requireTopic({ db }, topicName)).id, name);
  if (!group) throw groupNotFound(topicName, name);
  return group;
}

export async function ensureTopic(broker: Broker, name: string): Promise<StoredTopic> {
  for (;;) {
    const topic = await readTopic(broker.db, name);
    if (topic) return topic;
    await broker.db.transaction((tx) => insertTopic(tx, name, broker.clock.now()));
  }
}

/** From the cache if it can, so the caller's transaction must verify it. */
export async function cachedTopic(broker: Broker, name: string, create: boolean): Promise<CachedTopic> {
  const catalog = catalogOf(broker);
  let topic = await catalog.get(name);
  if (!topic) {
    if (create) await ensureTopic(broker, name);
    topic = await catalog.reload(name);
  }
  if (!topic) throw topicNotFound(name);
  return topic;
}

export interface CachedGroup {
  topic: CachedTopic;
  group: StoredGroup;
}

/** From the cache if it can, so the caller's transaction must verify it. `create` runs if the group is absent. */
export async function cachedGroup(
  broker: Broker,
  topicName: string,
  name: string,
  create?: () => Promise<unknown>,
): Promise<CachedGroup> {
  const catalog = catalogOf(broker);
  let topic = await catalog.get(topicName);
  if (!topic?.groups.has(name)) {
    await create?.();
    topic = await catalog.reload(topicName);
  }
  if (!topic) throw topicNotFound(topicName);
  const group = topic.groups.get(name);
  if (!group) throw groupNotFound(topicName, name);
  return { topic, group };
}
