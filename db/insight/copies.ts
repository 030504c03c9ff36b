import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

// `message_copies` holds every link from a message to one that came from it, be that a copy or not.

export function insertLinks(tx: Transaction, links: readonly (readonly [parentId: number, messageId: number])[]): void {
  tx.deferInsert(sql`INSERT INTO message_copies (origin_id,message_id)`, links);
}

export async function readChildIds(db: Queryable, parentId: number, limit: number): Promise<number[]> {
  const rows = await db.query<{ id: number }>(
    sql`SELECT message_id AS id FROM message_copies WHERE origin_id = ${parentId} ORDER BY message_id LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

/** Drops the links from or to deleted messages among the next parents. Returns the last parent, or null at the end. */
export async function pruneLinks(db: Queryable, afterId: number, limit: number): Promise<number | null> {
  const [page] = await db.query<{
    last: number | null;
    links: number;
  }>(sql`SELECT MAX(origin_id) AS last, COUNT(*) AS links FROM
    (SELECT origin_id FROM message_copies WHERE origin_id > ${afterId} ORDER BY origin_id LIMIT ${limit}) page`);
  if (page?.last == null) return null;
  await db.run(sql`DELETE FROM message_copies WHERE origin_id > ${afterId} AND origin_id <= ${page.last}
    AND NOT (EXISTS (SELECT 1 FROM messages WHERE id = origin_id) AND EXISTS (SELECT 1 FROM messages WHERE id = message_id))`);
  return page.links === limit ? page.last : null;
}
