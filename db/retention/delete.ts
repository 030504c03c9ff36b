import { lockReferenceCounts, releaseMessages } from "../queue/messages.ts";
import { type UnheldList, unlist } from "../queue/unheld.ts";
import type { Transaction } from "../session.ts";
import { type Sql, sql, trusted } from "../sql.ts";

/** Deletes the oldest messages of a list, unless a temporary group has them. Returns how many it dealt with. */
export async function deleteUnheld(
  tx: Transaction,
  list: UnheldList,
  topicId: number,
  cutoff: number,
  limit: number,
): Promise<number> {
  const oldest = await tx.query<{ id: number }>(sql`SELECT u.message_id AS id
    FROM (SELECT message_id FROM ${trusted(list)} WHERE topic_id = ${topicId} ORDER BY message_id LIMIT ${limit}) u
    LEFT JOIN messages m ON m.id = u.message_id WHERE m.id IS NULL OR m.published_at <= ${cutoff} ORDER BY u.message_id`);
  if (oldest.length === 0) return 0;
  const ids = oldest.map(({ id }) => id);
  const references = await lockReferenceCounts(tx, ids);
  unlist(
    tx,
    ids.map((id) => ({ topicId, id })),
  );
  await releaseMessages(
    tx,
    ids.filter((id) => references.get(id) === 0),
  );
  return oldest.length;
}

/** Returns how many were due, or 0 if none went. A key that a publish is using again is passed over. */
export async function deleteOldPublishKeys(
  tx: Transaction,
  { topicId, kind }: { topicId: number; kind: number },
  cutoff: number,
  limit: number,
): Promise<number> {
  const ofKind = sql`topic_id = ${topicId} AND kind = ${kind}`;
  const rows = await tx.query<{ hex: string }>(sql`SELECT HEX(publish_key) AS hex FROM publish_keys FORCE INDEX (by_age)
    WHERE ${ofKind} AND used_at <= ${cutoff} ORDER BY used_at LIMIT ${limit}`);
  if (rows.length === 0) return 0;
  const keys = rows.map(({ hex }) => Buffer.from(hex, "hex"));
  const { affectedRows } = await tx.run(sql`DELETE k FROM publish_keys k FORCE INDEX (PRIMARY)
    WHERE ${ofKind} AND publish_key IN (${keys}) AND used_at <= ${cutoff}`);
  return affectedRows > 0 ? rows.length : 0;
}

/** Deletes up to `limit` rows from each table. Returns whether rows may be left. */
export async function deleteSome(
  tx: Transaction,
  tables: readonly string[],
  owned: Sql,
  limit: number,
): Promise<boolean> {
  const written = await Promise.all(
    tables.map((table) => tx.run(sql`DELETE FROM ${trusted(table)} WHERE ${owned} LIMIT ${limit}`)),
  );
  return written.some(({ affectedRows }) => affectedRows === limit);
}
