import { Problem } from "../../../contract/problem.ts";
import { readGroup, readTopic } from "../../../db/queue/catalog.ts";
import type { StoredGroup, StoredTopic } from "../../../domain/catalog.ts";
import type { Ground } from "../../ground/ground.ts";

export function topicNotFound(topic: string): Problem {
  return new Problem("topic_not_found", `There is no topic "${topic}". Check the name, or create it first.`);
}

export function groupNotFound(topic: string, group: string): Problem {
  return new Problem(
    "group_not_found",
    `The topic "${topic}" has no group "${group}". Check the name, or create it first.`,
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
