import { ORIGIN_HEADERS } from "../../contract/links.ts";
import type { MessageHead } from "../../domain/message.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** The message that this one says it was copied from. */
export function originOf({ fields }: MessageHead): number | null {
  const id = fields?.headers?.[ORIGIN_HEADERS.id];
  return id !== undefined && /^\d{1,15}$/.test(id) ? Number(id) : null;
}

export function recordCopies(tx: Transaction, messages: readonly MessageHead[]): void {
  const copies = messages.filter((message) => originOf(message) !== null);
  tx.deferInsert(
    sql`INSERT INTO message_copies (origin_id,message_id)`,
    copies.map((message) => [originOf(message), message.id]),
  );
}

export async function readCopyIds(db: Queryable, originId: number, limit: number): Promise<number[]> {
  const rows = await db.query<{ id: number }>(
    sql`SELECT message_id AS id FROM message_copies WHERE origin_id = ${originId} ORDER BY message_id LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

/** Drops the links from or to deleted messages among the next origins. Returns the last origin, or null at the end. */
export async function pruneCopies(db: Queryable, afterId: number, limit: number): Promise<number | null> {
  const [{ last } = { last: null }] = await db.query<{ last: number | null }>(sql`SELECT MAX(origin_id) AS last FROM
    (SELECT origin_id FROM message_copies WHERE origin_id > ${afterId} ORDER BY origin_id LIMIT ${limit}) page`);
  if (last === null) return null;
  await db.run(sql`DELETE FROM message_copies WHERE origin_id > ${afterId} AND origin_id <= ${last}
    AND NOT (EXISTS (SELECT 1 FROM messages WHERE id = origin_id) AND EXISTS (SELECT 1 FROM messages WHERE id = message_id))`);
  return last;
}
