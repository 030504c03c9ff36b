import {
  isForTopic,
  type MessageFields,
  type MessageHead,
  packFields,
  type StoredMessage,
  unpackFields,
} from "../../domain/message.ts";
import { unindexMessages } from "../search/unindex.ts";
import type { Queryable, Transaction } from "../session.ts";
import { inserts, type Sql, type SqlValue, sql, trusted, wanted } from "../sql.ts";
import { listAsOutlived, listAsUnrouted } from "./unheld.ts";

// InnoDB reads a column whole or not at all. So a larger body goes in `large_body`, and `body` keeps only its start,
// for previews.
const SMALL_BODY_BYTES = 4096;
const PREVIEW_UNITS = 512;

export const MESSAGE_HEAD = sql`m.id, m.topic_id AS topicId, m.published_at AS publishedAt, m.message_key AS \`key\`, m.fields, m.size, m.weight AS responseBytes`;

export type MessageHeadRow = Omit<MessageHead, "fields"> & { fields: string | null };

export function toMessageHead<Row extends MessageHeadRow>(row: Row): Omit<Row, "fields"> & MessageHead {
  return { ...row, fields: row.fields === null ? null : unpackFields(JSON.parse(row.fields) as MessageFields) };
}

export interface NewRow {
  message: StoredMessage;
  /** Its deliveries and its stream offset. */
  refs: number;
  /** The token that published it, if a stored one did. */
  publisherId: number | null;
}

// Marked as bytes, text is spared the server's checks and conversions.
const asBytes = (body: string | Buffer): SqlValue => (typeof body === "string" ? sql`_binary${body}` : body);

function startOf(body: string | Buffer): SqlValue {
  return typeof body === "string" ? body.slice(0, PREVIEW_UNITS).toWellFormed() : body.subarray(0, PREVIEW_UNITS);
}

/** The server parses a NULL as slowly as a value, so columns that no row fills are left out. */
function toInsert(entries: readonly NewRow[]): { head: Sql; rows: SqlValue[][] } {
  const large = entries.some(({ message }) => message.size > SMALL_BODY_BYTES);
  const described = entries.some(({ message }) => message.fields !== null || message.key !== null);
  const owned = entries.some(({ publisherId }) => publisherId !== null);
  const optional = `${large ? ",large_body" : ""}${described ? ",fields,message_key" : ""}${owned ? ",publisher_id" : ""}`;
  const rows = entries.map(
    ({ message: { topicId, publishedAt, size, responseBytes, fields, key, body }, refs, publisherId }) => {
      const isLarge = size > SMALL_BODY_BYTES;
      const row = [topicId, publishedAt, refs, size, responseBytes, isLarge ? startOf(body) : asBytes(body)];
      if (large) row.push(isLarge ? asBytes(body) : null);
      if (described) row.push(fields && packFields(fields), key);
      if (owned) row.push(publisherId);
      return row;
    },
  );
  return { head: sql`INSERT INTO messages (topic_id,published_at,refs,size,weight,body${trusted(optional)})`, rows };
}

/** It needs no ids from this node, so the server runs it while the node works on the rest of the transaction. */
function indexKeysOfLastInsert(tx: Transaction, rows: number): void {
  tx.defer(sql`INSERT INTO message_keys (message_key,message_id,topic_id)
    SELECT message_key, id, topic_id FROM messages FORCE INDEX (PRIMARY)
    WHERE id BETWEEN LAST_INSERT_ID() AND LAST_INSERT_ID() + ${rows - 1} AND message_key IS NOT NULL`);
}

/** Stores the messages and fills in their ids. */
export async function insertMessages(tx: Transaction, entries: readonly NewRow[]): Promise<void> {
  const { head, rows } = toInsert(entries);
  const batches = inserts(head, rows);
  const keyed = entries.some(({ message }) => message.key !== null);
  const written = await Promise.all(
    batches.map((batch) => {
      const inserted = tx.run(batch.statement);
      if (keyed) indexKeysOfLastInsert(tx, batch.rows);
      return inserted;
    }),
  );
  // In every auto-increment lock mode, an INSERT … VALUES takes all its ids at once, so they are consecutive.
  let next = 0;
  for (const [index, { insertId }] of written.entries()) {
    const inserted = entries.slice(next, next + (batches[index]?.rows ?? 0));
    for (const [offset, { message }] of inserted.entries()) message.id = insertId + offset;
    next += inserted.length;
  }
  listAsUnrouted(
    tx,
    entries.filter(({ refs }) => refs === 0).map(({ message }) => message),
  );
}

export async function readMessageHeads(db: Queryable, ids: readonly number[]): Promise<Map<number, MessageHead>> {
  if (ids.length === 0) return new Map();
  const rows = await db.query<MessageHeadRow>(
    sql`SELECT ${MESSAGE_HEAD} FROM messages m FORCE INDEX (PRIMARY) WHERE id IN (${ids})`,
  );
  return new Map(rows.map((row) => [row.id, toMessageHead(row)]));
}

export async function readMessages(db: Queryable, ids: readonly number[]): Promise<Map<number, StoredMessage>> {
  if (ids.length === 0) return new Map();
  const rows = await db.query<MessageHeadRow & { body: Buffer }>(
    sql`SELECT ${MESSAGE_HEAD}, COALESCE(large_body, body) AS body FROM messages m FORCE INDEX (PRIMARY) WHERE id IN (${ids})`,
  );
  return new Map(rows.map((row) => [row.id, toMessageHead(row)]));
}

export async function readPublisherId(db: Queryable, id: number): Promise<number | null> {
  const [row] = await db.query<{ id: number | null }>(sql`SELECT publisher_id AS id FROM messages WHERE id = ${id}`);
  return row?.id ?? null;
}

export async function readMessageIdsByKey(
  db: Queryable,
  topicId: number,
  key: string,
  afterId: number,
  limit: number,
): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`SELECT message_id AS id FROM message_keys
    WHERE message_key = ${key} AND message_id > ${afterId} AND topic_id = ${topicId} ORDER BY message_id LIMIT ${limit}`);
  return rows.map(({ id }) => id);
}

/** Reaches `m` by primary key alone, so that nothing else is read or locked. */
const JOIN_MESSAGES = sql`STRAIGHT_JOIN messages m FORCE INDEX (PRIMARY) ON m.id = wanted.id`;

export function messagesAt(ids: readonly number[]): Sql {
  return sql`${wanted(
    ["id"],
    ids.map((id) => [id]),
  )} ${JOIN_MESSAGES}`;
}

/** Locks those that exist, and returns how many deliveries and stream offsets each has. */
export async function lockReferenceCounts(tx: Transaction, ids: readonly number[]): Promise<Map<number, number>> {
  const sorted = ids.toSorted((a, b) => a - b);
  const rows = await tx.query<{ id: number; refs: number }>(
    sql`SELECT m.id, m.refs FROM ${messagesAt(sorted)} FOR UPDATE`,
  );
  return new Map(rows.map(({ id, refs }) => [id, refs]));
}

/**
 * Drops one reference for each time an id is listed, and deletes the messages that have none left. With `forLaterGroups`,
 * those stay that a later group can catch up on.
 */
export async function releaseMessages(tx: Transaction, ids: readonly number[], forLaterGroups = false): Promise<void> {
  if (ids.length === 0) return;
  const dropped = new Map<number, number>();
  for (const id of ids.toSorted((a, b) => a - b)) dropped.set(id, (dropped.get(id) ?? 0) + 1);
  const rows = await tx.query<{ id: number; refs: number; dropped: number; keyed: number }>(
    sql`SELECT m.id, m.refs, wanted.dropped, m.message_key IS NOT NULL AS keyed
      FROM ${wanted(["id", "dropped"], [...dropped])} ${JOIN_MESSAGES} FOR UPDATE`,
  );
  const goneIds = new Set(rows.filter((row) => row.refs <= row.dropped).map(({ id }) => id));
  const outliving = forLaterGroups ? [...(await readMessageHeads(tx, [...goneIds])).values()].filter(isForTopic) : [];
  listAsOutlived(tx, outliving);
  for (const { id } of outliving) goneIds.delete(id);
  const kept = rows.filter(({ id }) => !goneIds.has(id)).map((row) => [row.id, row.dropped]);
  if (kept.length > 0)
    tx.defer(sql`UPDATE ${wanted(["id", "dropped"], kept)} ${JOIN_MESSAGES} SET m.refs = m.refs - wanted.dropped`);
  const gone = rows.filter(({ id }) => goneIds.has(id));
  const keyed = gone.filter((row) => row.keyed);
  if (keyed.length > 0) {
    tx.defer(sql`DELETE k FROM ${messagesAt(keyed.map(({ id }) => id))}
      STRAIGHT_JOIN message_keys k FORCE INDEX (PRIMARY) ON k.message_key = m.message_key AND k.message_id = m.id`);
  }
  unindexMessages(
    tx,
    gone.map(({ id }) => id),
  );
  if (gone.length > 0) tx.defer(sql`DELETE m FROM ${messagesAt(gone.map(({ id }) => id))}`);
}
