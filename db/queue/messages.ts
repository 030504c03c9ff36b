import type { MessageFields, MessageHead, StoredMessage } from "../../domain/message.ts";
import type { Queryable, Transaction } from "../session.ts";
import { inserts, type Sql, type SqlValue, sql, trusted, wanted } from "../sql.ts";

// InnoDB reads a column whole or not at all. So a larger body goes in `large_body`, and `body` keeps only its start,
// for previews.
const SMALL_BODY_BYTES = 4096;
const PREVIEW_UNITS = 512;

export const MESSAGE_HEAD = sql`m.id, m.topic_id AS topicId, m.published_at AS publishedAt, m.message_key AS \`key\`, m.fields, m.size, m.weight AS responseBytes`;

export type MessageHeadRow = Omit<MessageHead, "fields"> & { fields: string | null };

export function toMessageHead<Row extends MessageHeadRow>(row: Row): Omit<Row, "fields"> & MessageHead {
  return { ...row, fields: row.fields === null ? null : (JSON.parse(row.fields) as MessageFields) };
}

function toRow(
  { topicId, publishedAt, size, responseBytes, fields, key, body }: StoredMessage,
  refs: number,
  bare: boolean,
): SqlValue[] {
  // Marked as bytes, text is spared the server's checks and conversions.
  const bytes = typeof body === "string" ? sql`_binary${body}` : body;
  if (bare) return [topicId, publishedAt, refs, size, responseBytes, bytes];
  const large = size > SMALL_BODY_BYTES;
  const start = (): SqlValue =>
    typeof body === "string" ? body.slice(0, PREVIEW_UNITS).toWellFormed() : body.subarray(0, PREVIEW_UNITS);
  return [
    topicId,
    publishedAt,
    refs,
    size,
    responseBytes,
    large ? start() : bytes,
    large ? bytes : null,
    fields && JSON.stringify(fields),
    key,
  ];
}

/** Stores the messages and fills in their ids. `refs` counts a message's deliveries and its stream offset. */
export async function insertMessages(
  tx: Transaction,
  entries: readonly { message: StoredMessage; refs: number }[],
): Promise<void> {
  // The server parses a NULL as slowly as a value, so columns that no row fills are left out.
  const bare = entries.every(
    ({ message }) => !message.fields && message.key === null && message.size <= SMALL_BODY_BYTES,
  );
  const head = sql`INSERT INTO messages (topic_id,published_at,refs,size,weight,body${trusted(bare ? "" : ",large_body,fields,message_key")})`;
  const batches = inserts(
    head,
    entries.map(({ message, refs }) => toRow(message, refs, bare)),
  );
  const written = await Promise.all(batches.map(({ statement }) => tx.run(statement)));
  // In every auto-increment lock mode, an INSERT … VALUES takes all its ids at once, so they are consecutive.
  let next = 0;
  for (const [index, { insertId }] of written.entries()) {
    const inserted = entries.slice(next, next + (batches[index]?.rows ?? 0));
    for (const [offset, { message }] of inserted.entries()) message.id = insertId + offset;
    next += inserted.length;
  }
  tx.deferInsert(
    sql`INSERT INTO message_keys (message_key,message_id,topic_id)`,
    entries
      .filter(({ message }) => message.key !== null)
      .map(({ message }) => [message.key, message.id, message.topicId]),
  );
  tx.deferInsert(
    sql`INSERT INTO unrouted (topic_id,message_id)`,
    entries.filter(({ refs }) => refs === 0).map(({ message }) => [message.topicId, message.id]),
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

/** Drops one reference for each time an id is listed, and deletes the messages that have none left. */
export async function releaseMessages(tx: Transaction, ids: readonly number[]): Promise<void> {
  if (ids.length === 0) return;
  const dropped = new Map<number, number>();
  for (const id of ids.toSorted((a, b) => a - b)) dropped.set(id, (dropped.get(id) ?? 0) + 1);
  const rows = await tx.query<{ id: number; refs: number; dropped: number; keyed: number }>(
    sql`SELECT m.id, m.refs, wanted.dropped, m.message_key IS NOT NULL AS keyed
      FROM ${wanted(["id", "dropped"], [...dropped])} ${JOIN_MESSAGES} FOR UPDATE`,
  );
  const kept = rows.filter((row) => row.refs > row.dropped).map((row) => [row.id, row.dropped]);
  if (kept.length > 0)
    tx.defer(sql`UPDATE ${wanted(["id", "dropped"], kept)} ${JOIN_MESSAGES} SET m.refs = m.refs - wanted.dropped`);
  const gone = rows.filter((row) => row.refs <= row.dropped);
  const keyed = gone.filter((row) => row.keyed);
  if (keyed.length > 0) {
    tx.defer(sql`DELETE k FROM ${messagesAt(keyed.map(({ id }) => id))}
      STRAIGHT_JOIN message_keys k FORCE INDEX (PRIMARY) ON k.message_key = m.message_key AND k.message_id = m.id`);
  }
  if (gone.length > 0) tx.defer(sql`DELETE m FROM ${messagesAt(gone.map(({ id }) => id))}`);
}
