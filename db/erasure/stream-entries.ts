import type { MessageHead } from "../../domain/message.ts";
import type { PartitionRef, StreamEntry } from "../queue/streams.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql, wanted } from "../sql.ts";

export type FoundEntry = Pick<StreamEntry, "topicId" | "partition" | "offset" | "messageId" | "size">;

const COLUMNS = sql`e.topic_id AS topicId, e.part AS \`partition\`, e.position AS \`offset\`, e.message_id AS messageId, e.size`;

function entriesAt(places: readonly (readonly [topicId: number, partition: number, offset: number])[]): Sql {
  return sql`${wanted(["topic_id", "part", "position"], places)} STRAIGHT_JOIN stream_entries e FORCE INDEX (PRIMARY)
    ON e.topic_id = wanted.topic_id AND e.part = wanted.part AND e.position = wanted.position`;
}

function inPartition({ topicId, partition }: PartitionRef): Sql {
  return sql`topic_id = ${topicId} AND part = ${partition}`;
}

/** In their topics' streams. */
export async function readStreamEntries(db: Queryable, messages: readonly MessageHead[]): Promise<FoundEntry[]> {
  const places = messages.flatMap(({ topicId, fields }) =>
    fields?.offset === undefined ? [] : [[topicId, fields.partition ?? 0, fields.offset] as const],
  );
  return places.length === 0 ? [] : db.query(sql`SELECT ${COLUMNS} FROM ${entriesAt(places)}`);
}

/**
 * In AMQP stream queues, whose partitions have their topic's id with a minus. A message does not know its offsets
 * there, so they are found by time. An entry has the time of its message, or that of the entry before it if that is later.
 */
export async function readQueueEntries(
  db: Queryable,
  messages: readonly MessageHead[],
  laterByMs: number,
): Promise<FoundEntry[]> {
  const partitions = await db.query<PartitionRef>(sql`SELECT topic_id AS topicId, part AS \`partition\`
    FROM stream_partitions WHERE topic_id IN (${[...new Set(messages.map(({ topicId }) => -topicId))]})`);
  const reads = partitions.flatMap((partition) =>
    messages
      .filter(({ topicId }) => topicId === -partition.topicId)
      .map(({ id, publishedAt }) =>
        db.query<FoundEntry>(sql`SELECT ${COLUMNS} FROM stream_entries e FORCE INDEX (by_time) WHERE ${inPartition(partition)}
          AND at BETWEEN ${publishedAt} AND ${publishedAt + laterByMs} AND message_id = ${id} LIMIT 1`),
      ),
  );
  return (await Promise.all(reads)).flat();
}

function byPartition(entries: readonly FoundEntry[]): (PartitionRef & { bytes: number })[] {
  const partitions = new Map<string, PartitionRef & { bytes: number }>();
  for (const { topicId, partition, size } of entries) {
    const name = `${topicId}:${partition}`;
    partitions.set(name, { topicId, partition, bytes: size + (partitions.get(name)?.bytes ?? 0) });
  }
  return [...partitions.values()].sort((a, b) => a.topicId - b.topicId || a.partition - b.partition);
}

/**
 * Returns those that are still there. It also locks the first entry of each partition, which keeps retention from
 * trimming it meanwhile and subtracting the same bytes.
 */
export async function lockEntries(tx: Transaction, entries: readonly FoundEntry[]): Promise<FoundEntry[]> {
  if (entries.length === 0) return [];
  for (const partition of byPartition(entries))
    tx.defer(sql`SELECT 1 FROM stream_entries FORCE INDEX (PRIMARY) WHERE ${inPartition(partition)}
      ORDER BY position LIMIT 1 FOR UPDATE`);
  const places = entries.map(({ topicId, partition, offset }) => [topicId, partition, offset] as const);
  return tx.query(sql`SELECT ${COLUMNS} FROM ${entriesAt(places)} WHERE e.message_id <> 0 FOR UPDATE`);
}

/** An empty entry keeps its offset and its time, and has the message id 0. */
export function emptyEntries(tx: Transaction, entries: readonly FoundEntry[]): void {
  if (entries.length === 0) return;
  const places = entries.map(({ topicId, partition, offset }) => [topicId, partition, offset] as const);
  tx.defer(sql`UPDATE ${entriesAt(places)} SET e.message_id = 0, e.size = 0, e.weight = 0`);
  for (const partition of byPartition(entries))
    tx.defer(sql`UPDATE stream_partitions SET bytes = bytes - ${partition.bytes} WHERE ${inPartition(partition)}`);
}
