import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

/** The messages that were published to an exchange and reached no queue. */
export interface Dropped {
  topicId: number;
  exchange: string;
  total: number;
  lastAt: number;
  lastKey: string;
}

export async function addDropped(db: Queryable, counts: readonly Dropped[]): Promise<void> {
  const rows = counts.map(({ topicId, exchange, total, lastAt, lastKey }) => [
    topicId,
    exchange,
    total,
    lastAt,
    lastKey,
  ]);
  await db.run(sql`INSERT INTO dropped_messages (topic_id,exchange,total,last_at,last_key) VALUES ${rows}
    ON DUPLICATE KEY UPDATE total = total + VALUES(total), last_at = VALUES(last_at), last_key = VALUES(last_key)`);
}

/** Of one topic, or of all. */
export function readDropped(db: Queryable, topicId?: number): Promise<Dropped[]> {
  return db.query(sql`SELECT topic_id AS topicId, exchange, total, last_at AS lastAt, last_key AS lastKey
    FROM dropped_messages ${topicId === undefined ? sql`` : sql`WHERE topic_id = ${topicId}`}`);
}

export async function deleteDropped(db: Queryable, topicId: number, exchange: string): Promise<void> {
  await db.run(sql`DELETE FROM dropped_messages WHERE topic_id = ${topicId} AND exchange = ${exchange}`);
}
