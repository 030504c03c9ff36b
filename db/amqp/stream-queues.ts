import type { PartitionRef } from "../queue/streams.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

export function createQueuePartition(tx: Transaction, { topicId, partition }: PartitionRef): void {
  tx.defer(
    sql`INSERT INTO stream_partitions (topic_id,part,first_offset,next_offset,bytes,last_at) VALUES (${topicId}, ${partition}, 0, 0, 0, 0)`,
  );
}

/** The partitions of all stream queues, those of deleted ones too. See `partitionOf`. */
export function readQueuePartitions(db: Queryable): Promise<PartitionRef[]> {
  return db.query(sql`SELECT topic_id AS topicId, part AS \`partition\` FROM stream_partitions WHERE topic_id < 0`);
}

export async function deleteEmptyPartition(db: Queryable, { topicId, partition }: PartitionRef): Promise<void> {
  await db.run(
    sql`DELETE FROM stream_partitions WHERE topic_id = ${topicId} AND part = ${partition} AND first_offset = next_offset`,
  );
}
