import type { MessageRef } from "../../domain/message.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql, trusted, wanted } from "../sql.ts";

/**
 * The lists of messages that no lasting group holds. Those in `unrouted` reached no group, and those in `outlived` were
 * left by a temporary one. A message is in one at most.
 */
export const UNHELD_LISTS = ["unrouted", "outlived"] as const;
export type UnheldList = (typeof UNHELD_LISTS)[number];

function pairsOf(messages: readonly MessageRef[]): Sql {
  return wanted(
    ["topic_id", "id"],
    messages.map(({ topicId, id }) => [topicId, id]),
  );
}

const IS_LISTED = sql`u.topic_id = wanted.topic_id AND u.message_id = wanted.id`;

export function listAsUnrouted(tx: Transaction, messages: readonly MessageRef[]): void {
  tx.deferInsert(
    sql`INSERT INTO unrouted (topic_id,message_id)`,
    messages.map(({ topicId, id }) => [topicId, id]),
  );
}

/** The messages must be locked. One that is listed already stays where it is. */
export function listAsOutlived(tx: Transaction, messages: readonly MessageRef[]): void {
  if (messages.length === 0) return;
  tx.defer(sql`INSERT IGNORE INTO outlived (topic_id,message_id) SELECT wanted.topic_id, wanted.id
    FROM ${pairsOf(messages)} LEFT JOIN unrouted u FORCE INDEX (PRIMARY) ON ${IS_LISTED} WHERE u.message_id IS NULL`);
}

export function unlist(tx: Transaction, messages: readonly MessageRef[]): void {
  if (messages.length === 0) return;
  const pairs = pairsOf(messages);
  for (const list of UNHELD_LISTS)
    tx.defer(sql`DELETE u FROM ${pairs} STRAIGHT_JOIN ${trusted(list)} u FORCE INDEX (PRIMARY) ON ${IS_LISTED}`);
}

export async function hasUnrouted(db: Queryable, topicId: number): Promise<boolean> {
  const rows = await db.query(sql`SELECT 1 FROM unrouted u STRAIGHT_JOIN messages m ON m.id = u.message_id
    WHERE u.topic_id = ${topicId} LIMIT 1`);
  return rows.length > 0;
}

/** The lowest ids after `afterId`. */
export async function readUnheldIds(
  db: Queryable,
  list: UnheldList,
  topicId: number,
  afterId: number,
  limit: number,
): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`SELECT message_id AS id FROM ${trusted(list)}
    WHERE topic_id = ${topicId} AND message_id > ${afterId} ORDER BY message_id LIMIT ${limit}`);
  return rows.map(({ id }) => id);
}
