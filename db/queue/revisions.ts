import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql } from "../sql.ts";

/**
 * How a node tells whether its cached topic is current. `revision` rises with every change to the topic or its groups.
 * `version` is on the topic's own row, which publishes lock, and rises with those changes that must wait for them.
 */
export interface TopicStamp {
  id: number;
  version: number;
  revision: number;
}

/** `lock` applies to the topics' rows alone, and not to their revisions. */
export async function readTopicStamps(db: Queryable, ids: readonly number[], lock: Sql = sql``): Promise<TopicStamp[]> {
  if (ids.length === 0) return [];
  return db.query<TopicStamp>(sql`SELECT id, version,
    COALESCE((SELECT revision FROM topic_revisions WHERE topic_id = t.id), 0) AS revision
    FROM topics t FORCE INDEX (PRIMARY) WHERE id IN (${ids}) ${lock}`);
}

/** The row stays locked until the commit, so a topic's revisions become visible in order. */
export async function nextRevision(tx: Transaction, topicId: number): Promise<number> {
  if (!tx.waitsForLocks) tx.defer(sql`SELECT 1 FROM topic_revisions WHERE topic_id = ${topicId} ${tx.forUpdate}`);
  tx.defer(sql`INSERT INTO topic_revisions VALUES (${topicId}, 1) ON DUPLICATE KEY UPDATE revision = revision + 1`);
  const [row] = await tx.query<{ revision: number }>(
    sql`SELECT revision FROM topic_revisions WHERE topic_id = ${topicId}`,
  );
  return row?.revision ?? 0;
}

/** Waits for the publishes in flight on all nodes, and holds off new ones until the commit. */
export async function lockTopicForChange(tx: Transaction, id: number): Promise<void> {
  tx.defer(sql`UPDATE topics SET version = version + 1 WHERE id = ${id}`);
  await nextRevision(tx, id);
}
