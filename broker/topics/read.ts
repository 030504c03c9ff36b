import type { Group } from "../../contract/groups.ts";
import type { Topic } from "../../contract/topics.ts";
import { readGroups, readTopics } from "../../db/queue/catalog.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { describeGroup, describeGroups, describeTopic, describeTopics } from "../engine/catalog/describe.ts";
import { requireGroup, requireTopic } from "../engine/catalog/lookup.ts";

interface Page {
  limit: number;
  /** The last name of the page before. */
  cursor?: string;
}

function nextCursor(rows: readonly { name: string }[], limit: number): string | null {
  return rows.length > limit ? (rows[limit - 1]?.name ?? null) : null;
}

export async function listTopics(
  broker: Broker,
  actor: Actor,
  { limit, cursor }: Page,
): Promise<{ topics: Topic[]; nextCursor: string | null }> {
  authorize(actor, "read");
  const rows = await readTopics(broker.db, actor.topics, cursor, limit + 1);
  return { topics: await describeTopics(broker, rows.slice(0, limit)), nextCursor: nextCursor(rows, limit) };
}

export async function getTopic(broker: Broker, actor: Actor, name: string): Promise<Topic> {
  authorize(actor, ["read", "consume"], name);
  return describeTopic(broker, await requireTopic(broker, name));
}

export async function listGroups(
  broker: Broker,
  actor: Actor,
  topic: string,
  { limit, cursor = "" }: Page,
): Promise<{ groups: Group[]; nextCursor: string | null }> {
  authorize(actor, ["read", "consume"], topic);
  const all = await readGroups(broker.db, [(await requireTopic(broker, topic)).id]);
  const rows = all.filter(({ name }) => Buffer.compare(Buffer.from(name), Buffer.from(cursor)) > 0);
  return { groups: await describeGroups(broker, rows.slice(0, limit)), nextCursor: nextCursor(rows, limit) };
}

export async function getGroup(broker: Broker, actor: Actor, topic: string, name: string): Promise<Group> {
  authorize(actor, ["read", "consume"], topic);
  return describeGroup(broker, await requireGroup(broker, topic, name));
}
