import { and, asc, eq, type SQL } from "drizzle-orm";
import { streamReaders } from "../schema/queue.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

export interface PartitionRef {
  topicId: number;
  partition: number;
}

export interface PartitionRow extends PartitionRef {
  firstOffset: number;
  nextOffset: number;
  bytes: number;
  /** The time of its last entry. Entries' times never go back, so a time finds one place. */
  lastAt: number;
}

export interface StreamEntry extends PartitionRef {
  offset: number;
  messageId: number;
  at: number;
  size: number;
  responseBytes: number;
}

export type ReaderRow = typeof streamReaders.$inferSelect;

const PARTITIONS = sql`SELECT topic_id AS topicId, part AS \`partition\`, first_offset AS firstOffset, next_offset AS nextOffset,
  bytes, last_at AS lastAt FROM stream_partitions`;

export function createPartitions(tx: Transaction, topicId: number, count: number): void {
  tx.deferInsert(
    sql`INSERT INTO stream_partitions (topic_id,part,first_offset,next_offset,bytes,last_at)`,
    Array.from({ length: count }, (_, partition) => [topicId, partition, 0, 0, 0, 0]),
  );
}

export function readPartitions(db: Queryable, topicIds: readonly number[]): Promise<PartitionRow[]> {
  return db.query<PartitionRow>(sql`${PARTITIONS} WHERE topic_id IN (${topicIds}) ORDER BY topic_id, part`);
}

export async function readPartition(
  db: Queryable,
  { topicId, partition }: PartitionRef,
): Promise<PartitionRow | undefined> {
  return (await db.query<PartitionRow>(sql`${PARTITIONS} WHERE topic_id = ${topicId} AND part = ${partition}`))[0];
}

/** The locks last until the commit, so offsets become visible in order and a rollback leaves no gap. */
export async function lockPartitions(tx: Transaction, refs: readonly PartitionRef[]): Promise<PartitionRow[]> {
  const sorted = refs.toSorted((a, b) => a.topicId - b.topicId || a.partition - b.partition);
  const found = await Promise.all(
    sorted.map(({ topicId, partition }) =>
      tx.query<PartitionRow>(sql`${PARTITIONS} WHERE topic_id = ${topicId} AND part = ${partition} ${tx.forUpdate}`),
    ),
  );
  return found.flat();
}

export function appendEntries(
  tx: Transaction,
  partitions: readonly PartitionRow[],
  entries: readonly StreamEntry[],
): void {
  for (const { topicId, partition, nextOffset, bytes, lastAt } of partitions) {
    tx.defer(sql`UPDATE stream_partitions SET next_offset = ${nextOffset}, bytes = ${bytes}, last_at = ${lastAt}
      WHERE topic_id = ${topicId} AND part = ${partition}`);
  }
  tx.deferInsert(
    sql`INSERT INTO stream_entries (topic_id,part,position,message_id,at,size,weight)`,
    entries.map((entry) => [
      entry.topicId,
      entry.partition,
      entry.offset,
      entry.messageId,
      entry.at,
      entry.size,
      entry.responseBytes,
    ]),
  );
}

/** An erased message leaves its entry with the id 0, which is passed over. */
export function readEntries(
  db: Queryable,
  { topicId, partition }: PartitionRef,
  from: number,
  limit: number,
): Promise<Pick<StreamEntry, "offset" | "messageId" | "responseBytes">[]> {
  return db.query(sql`SELECT position AS \`offset\`, message_id AS messageId, weight AS responseBytes
    FROM stream_entries FORCE INDEX (PRIMARY)
    WHERE topic_id = ${topicId} AND part = ${partition} AND position >= ${from} AND message_id <> 0
    ORDER BY position LIMIT ${limit}`);
}

export async function readOffsetAtTime(
  db: Queryable,
  { topicId, partition }: PartitionRef,
  at: number,
): Promise<number | undefined> {
  const [row] = await db.query<{ position: number }>(sql`SELECT position FROM stream_entries FORCE INDEX (by_time)
    WHERE topic_id = ${topicId} AND part = ${partition} AND at >= ${at} ORDER BY at, position LIMIT 1`);
  return row?.position;
}

function isReader({ topicId, partition }: PartitionRef, name: string): SQL | undefined {
  return and(eq(streamReaders.topicId, topicId), eq(streamReaders.partition, partition), eq(streamReaders.name, name));
}

export async function readReaders(db: Queryable, topicId: number): Promise<ReaderRow[]> {
  return await db.orm
    .select()
    .from(streamReaders)
    .where(eq(streamReaders.topicId, topicId))
    .orderBy(asc(streamReaders.name));
}

export async function readReader(db: Queryable, ref: PartitionRef, name: string): Promise<ReaderRow | undefined> {
  return (await db.orm.select().from(streamReaders).where(isReader(ref, name)))[0];
}

export async function saveReader(db: Queryable, reader: ReaderRow): Promise<void> {
  await db.orm
    .insert(streamReaders)
    .values(reader)
    .onDuplicateKeyUpdate({ set: { offset: reader.offset, updatedAt: reader.updatedAt } });
}

export async function deleteReader(db: Queryable, ref: PartitionRef, name: string): Promise<boolean> {
  const [{ affectedRows }] = await db.orm.delete(streamReaders).where(isReader(ref, name));
  return affectedRows > 0;
}
