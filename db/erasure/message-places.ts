// Where messages are, and what refers to them. Deleted topics and groups count, as their rows stay until they are purged.
import type { IdRange } from "../queue/windows.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql, wanted } from "../sql.ts";

export interface MessageLink {
  parentId: number;
  messageId: number;
}

async function readIds(db: Queryable, statement: Sql): Promise<number[]> {
  return (await db.query<{ id: number }>(statement)).map(({ id }) => id);
}

/** The topics of these names, or all. */
export function readTopicIds(db: Queryable, names: readonly string[] | null): Promise<number[]> {
  return readIds(db, sql`SELECT id FROM topics ${names ? sql`WHERE name IN (${names})` : sql``}`);
}

export async function readTopicNames(db: Queryable, ids: readonly number[]): Promise<Map<number, string>> {
  const rows = await db.query<{ id: number; name: string }>(sql`SELECT id, name FROM topics WHERE id IN (${ids})`);
  return new Map(rows.map(({ id, name }) => [id, name]));
}

/** The names of the topics that these topics' groups forward their dead letters to. */
export async function readDeadLetterTopics(db: Queryable, topicIds: readonly number[]): Promise<string[]> {
  const rows = await db.query<{ name: string | null }>(sql`SELECT DISTINCT
    CAST(JSON_EXTRACT(settings, '$.deadLetter.topic') AS CHAR) AS name FROM topic_groups WHERE topic_id IN (${topicIds})`);
  return rows.flatMap(({ name }) => (JSON.parse(name ?? "null") as string | null) ?? []);
}

/** By topic. */
export async function readGroupIds(db: Queryable, topicIds: readonly number[]): Promise<Map<number, number[]>> {
  const groups = new Map(topicIds.map((id): [number, number[]] => [id, []]));
  const rows = await db.query<{ id: number; topicId: number }>(
    sql`SELECT id, topic_id AS topicId FROM topic_groups WHERE topic_id IN (${[...groups.keys()]})`,
  );
  for (const { id, topicId } of rows) groups.get(topicId)?.push(id);
  return groups;
}

/** In all topics, highest first. */
export function readIdsWithKey(db: Queryable, key: string, { low, high }: IdRange, limit: number): Promise<number[]> {
  return readIds(
    db,
    sql`SELECT message_id AS id FROM message_keys FORCE INDEX (PRIMARY) WHERE message_key = ${key}
      AND message_id BETWEEN ${low} AND ${high} ORDER BY message_id DESC LIMIT ${limit}`,
  );
}

/** Some of the links from these messages to those that came from them. */
export function readLinksFrom(db: Queryable, parentIds: readonly number[], limit: number): Promise<MessageLink[]> {
  return db.query(sql`SELECT origin_id AS parentId, message_id AS messageId FROM message_copies FORCE INDEX (PRIMARY)
    WHERE origin_id IN (${parentIds}) LIMIT ${limit}`);
}

export function deleteLinks(tx: Transaction, links: readonly MessageLink[]): void {
  if (links.length === 0) return;
  const pairs = links.map(({ parentId, messageId }) => [parentId, messageId]);
  tx.defer(sql`DELETE c FROM ${wanted(["origin_id", "message_id"], pairs)} STRAIGHT_JOIN message_copies c FORCE INDEX (PRIMARY)
    ON c.origin_id = wanted.origin_id AND c.message_id = wanted.message_id`);
}
