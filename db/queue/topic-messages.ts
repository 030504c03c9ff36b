import { type MessageHead, packFields } from "../../domain/message.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";
import { MESSAGE_HEAD, type MessageHeadRow, messagesAt, toMessageHead } from "./messages.ts";

export async function readLastMessageId(db: Queryable, topicId: number): Promise<number | null> {
  const [row] = await db.query<{ id: number }>(
    sql`SELECT id FROM messages FORCE INDEX (by_topic) WHERE topic_id = ${topicId} ORDER BY id DESC LIMIT 1`,
  );
  return row?.id ?? null;
}

export async function readMessageIds(
  db: Queryable,
  topicId: number,
  afterId: number,
  lastId: number,
  limit: number,
): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`SELECT id FROM messages FORCE INDEX (by_topic)
    WHERE topic_id = ${topicId} AND id > ${afterId} AND id <= ${lastId} ORDER BY id LIMIT ${limit}`);
  return rows.map(({ id }) => id);
}

/** Keeps retention from deleting them meanwhile. `ids` must ascend. */
export async function lockMessages(tx: Transaction, ids: readonly number[]): Promise<MessageHead[]> {
  const rows = await tx.query<MessageHeadRow>(sql`SELECT ${MESSAGE_HEAD} FROM ${messagesAt(ids)} FOR UPDATE`);
  return rows.map(toMessageHead).sort((a, b) => a.id - b.id);
}

/** Adds a reference to each of these locked messages. */
export function retainMessages(tx: Transaction, ids: readonly number[]): void {
  if (ids.length > 0) tx.defer(sql`UPDATE ${messagesAt(ids)} SET m.refs = m.refs + 1`);
}

export function saveMessageFields(tx: Transaction, { id, fields }: MessageHead): void {
  tx.defer(sql`UPDATE messages SET fields = ${fields && packFields(fields)} WHERE id = ${id}`);
}
