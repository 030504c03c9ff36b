import type { Group } from "../../contract/groups.ts";
import type { Topic } from "../../contract/topics.ts";
import { readGroups, readTopics } from "../../db/queue/catalog.ts";
import { type Actor, authorize, coversGroup } from "../access/actor.ts";
import { describeGroup, describeGroups, describeTopic, describeTopics } from "../engine/catalog/describe.ts";
import { requireGroup, requireTopic } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";

interface Page {
  limit: number;
  /** The last name of the page before. */
  cursor?: string;
}

function nextCursor(rows: readonly { name: string }[], limit: number): string | null {
  return rows.length > limit ? (rows[limit - 1]?.name ?? null) : null;
}

export async function listTopics(
  queue: QueueContext,
  actor: Actor,
  { limit, cursor }: Page,
): Promise<{ topics: Topic[]; nextCursor: string | null }> {
  authorize(actor, "read");
  const rows = await readTopics(queue.db, actor.topics, cursor, limit + 1);
  return { topics: await describeTopics(queue, rows.slice(0, limit)), nextCursor: nextCursor(rows, limit) };
}

export async function getTopic(queue: QueueContext, actor: Actor, name: string): Promise<Topic> {
  authorize(actor, ["read", "consume"], name);
  const topic = await describeTopic(queue, await requireTopic(queue, name));
  return { ...topic, groups: topic.groups.filter((group) => coversGroup(actor, group.name)) };
}

export async function listGroups(
  queue: QueueContext,
  actor: Actor,
  topic: string,
  { limit, cursor = "" }: Page,
): Promise<{ groups: Group[]; nextCursor: string | null }> {
  authorize(actor, ["read", "consume"], topic);
  const all = await readGroups(queue.db, [(await requireTopic(queue, topic)).id]);
  const rows = all.filter(
    ({ name }) => coversGroup(actor, name) && Buffer.compare(Buffer.from(name), Buffer.from(cursor)) > 0,
  );
  return { groups: await describeGroups(queue, rows.slice(0, limit)), nextCursor: nextCursor(rows, limit) };
}

export async function getGroup(queue: QueueContext, actor: Actor, topic: string, name: string): Promise<Group> {
  authorize(actor, ["read", "consume"], topic, name);
  return describeGroup(queue, await requireGroup(queue, topic, name));
}
