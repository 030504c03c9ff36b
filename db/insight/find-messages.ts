import type { MessageHead, MessageRef } from "../../domain/message.ts";
import { ID_ORDER_SLACK_MS, idAtTime } from "../queue/id-at-time.ts";
import { MESSAGE_HEAD, type MessageHeadRow, toMessageHead } from "../queue/messages.ts";
import type { IdRange } from "../queue/windows.ts";
import type { Queryable } from "../session.ts";
import { joined, type Sql, sql } from "../sql.ts";

export interface PreviewedMessage extends MessageHead {
  start: Buffer;
}

/** A body that holds a text has one of `literal`, or else a backslash and one entry of each list in `escaped`. */
export interface TextClues {
  literal: string[];
  escaped: string[][] | null;
}

/** What every message that matches a filter has. Some others have it too. */
export interface MessageClues {
  body: TextClues[];
  /** Headers may be stored packed, so SQL cannot look inside them. */
  hasFields: boolean;
}

async function readId(db: Queryable, statement: Sql): Promise<number | undefined> {
  const [row] = await db.query<{ id: number | null }>(statement);
  return row?.id ?? undefined;
}

/** The lowest id published at or after a time; or of all. */
export async function readFirstId(db: Queryable, from?: number): Promise<number> {
  if (from === undefined) return (await readId(db, sql`SELECT MIN(id) AS id FROM messages`)) ?? 1;
  const near = await idAtTime(db, from - ID_ORDER_SLACK_MS);
  const first = sql`SELECT id FROM messages FORCE INDEX (PRIMARY) WHERE id >= ${near} AND published_at >= ${from} ORDER BY id LIMIT 1`;
  return (await readId(db, first)) ?? Number.MAX_SAFE_INTEGER;
}

/** The highest id published before a time; or of all. */
export async function readLastId(db: Queryable, to?: number): Promise<number> {
  if (to === undefined) return (await readId(db, sql`SELECT MAX(id) AS id FROM messages`)) ?? 0;
  const near = await idAtTime(db, to + ID_ORDER_SLACK_MS);
  const last = sql`SELECT id FROM messages FORCE INDEX (PRIMARY) WHERE id < ${near} AND published_at < ${to} ORDER BY id DESC LIMIT 1`;
  return (await readId(db, last)) ?? 0;
}

export async function readLastIdUpTo(db: Queryable, high: number): Promise<number> {
  return (await readId(db, sql`SELECT MAX(id) AS id FROM messages WHERE id <= ${high}`)) ?? 0;
}

/** When the first message from this id on was published. */
export async function readPublishTime(db: Queryable, id: number): Promise<number | null> {
  const [row] = await db.query<{ at: number }>(
    sql`SELECT published_at AS at FROM messages WHERE id >= ${id} ORDER BY id LIMIT 1`,
  );
  return row?.at ?? null;
}

export async function readOldestPublishTime(db: Queryable, topicIds: readonly number[]): Promise<number | null> {
  const id = await readId(
    db,
    sql`SELECT MIN((SELECT id FROM messages FORCE INDEX (by_topic) WHERE topic_id = t.id ORDER BY topic_id, id LIMIT 1)) AS id
      FROM topics t WHERE t.id IN (${topicIds})`,
  );
  return id === undefined ? null : readPublishTime(db, id);
}

/** Highest id first. */
export function readMessagesWithKey(
  db: Queryable,
  key: string,
  topicIds: readonly number[],
  { low, high }: IdRange,
  limit: number,
): Promise<MessageRef[]> {
  return db.query<MessageRef>(sql`SELECT message_id AS id, topic_id AS topicId FROM message_keys FORCE INDEX (PRIMARY)
    WHERE message_key = ${key} AND message_id BETWEEN ${low} AND ${high} AND topic_id IN (${topicIds})
    ORDER BY message_id DESC LIMIT ${limit}`);
}

function messagesWithin(topicIds: readonly number[], { low, high }: IdRange): Sql {
  return topicIds.length === 1
    ? sql`messages FORCE INDEX (by_topic) WHERE topic_id = ${topicIds} AND id BETWEEN ${low} AND ${high}`
    : sql`messages FORCE INDEX (PRIMARY) WHERE id BETWEEN ${low} AND ${high}`;
}

/** How far down the range its `limit` highest messages reach, and the bytes of their bodies. */
export async function measureRange(
  db: Queryable,
  topicIds: readonly number[],
  range: IdRange,
  limit: number,
): Promise<{ low: number; bytes: number }> {
  const [row] = await db.query<{ low: number; messages: number; bytes: number | null }>(
    sql`SELECT MIN(id) AS low, COUNT(*) AS messages, SUM(size) AS bytes
      FROM (SELECT id, size FROM ${messagesWithin(topicIds, range)} ORDER BY id DESC LIMIT ${limit}) measured`,
  );
  return { low: row?.messages === limit ? row.low : range.low, bytes: row?.bytes ?? 0 };
}

function hasClues({ body, hasFields }: MessageClues): Sql {
  const has = (text: string): Sql => sql`LOCATE(${Buffer.from(text)}, COALESCE(large_body, body)) > 0`;
  const anyOf = (texts: readonly string[]): Sql => sql`(${joined(texts.map(has), " OR ")})`;
  const inBody = body.map(({ literal, escaped }) =>
    escaped ? sql`(${anyOf(literal)} OR (${joined([["\\"], ...escaped].map(anyOf), " AND ")}))` : anyOf(literal),
  );
  return joined(hasFields ? [sql`fields IS NOT NULL`, ...inBody] : inBody, " AND ");
}

/** Highest id first. */
export function readMessagesWithClues(
  db: Queryable,
  clues: MessageClues,
  topicIds: readonly number[],
  range: IdRange,
  limit: number,
): Promise<MessageRef[]> {
  // The sum keeps the optimizer from trading the forced order for ranges on the list.
  return db.query<MessageRef>(sql`SELECT id, topic_id AS topicId FROM ${messagesWithin(topicIds, range)}
    AND topic_id + 0 IN (${topicIds}) AND ${hasClues(clues)} ORDER BY id DESC LIMIT ${limit}`);
}

export async function whichHaveClues(db: Queryable, ids: readonly number[], clues: MessageClues): Promise<number[]> {
  const rows = await db.query<{ id: number }>(
    sql`SELECT id FROM messages FORCE INDEX (PRIMARY) WHERE id IN (${ids}) AND ${hasClues(clues)}`,
  );
  return rows.map(({ id }) => id);
}

/** Highest first. */
export async function readIdsBelow(db: Queryable, topicId: number, below: number, limit: number): Promise<number[]> {
  const rows = await db.query<{ id: number }>(
    sql`SELECT id FROM ${messagesWithin([topicId], { low: 0, high: below - 1 })} ORDER BY id DESC LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

/** Never touches a large body. */
export async function readPreviews(db: Queryable, ids: readonly number[]): Promise<Map<number, PreviewedMessage>> {
  const rows = await db.query<MessageHeadRow & { start: Buffer }>(
    sql`SELECT ${MESSAGE_HEAD}, m.body AS start FROM messages m FORCE INDEX (PRIMARY) WHERE m.id IN (${ids})`,
  );
  return new Map(rows.map((row) => [row.id, toMessageHead(row)]));
}
