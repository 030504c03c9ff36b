import CRC32 from "crc-32";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** One of a topic's `searchFields`. */
export interface IndexedField {
  topicId: number;
  field: string;
  /** Every message from this id on is in the index, so 0 means all. Null once the field is no longer wanted. */
  indexedFrom: number | null;
}

const COLUMNS = sql`f.topic_id AS topicId, f.field, f.indexed_from AS indexedFrom`;

/** A field's name or a value, as the index holds it. Two may share a hash, so each find is checked on its message. */
export function hashOf(text: string): number {
  return CRC32.str(text);
}

/** Call it while no publish to the topic is in flight: from then on, publishes index their own messages. */
export function saveSearchFields(
  tx: Transaction,
  topicId: number,
  before: readonly string[],
  after: readonly string[],
): void {
  for (const field of before.filter((name) => !after.includes(name)))
    tx.defer(sql`UPDATE search_fields SET indexed_from = NULL WHERE topic_id = ${topicId} AND field = ${field}`);
  for (const field of after.filter((name) => !before.includes(name))) {
    tx.defer(sql`REPLACE INTO search_fields (topic_id, field, field_hash, indexed_from)
      SELECT ${topicId}, ${field}, ${hashOf(field)}, COALESCE(MAX(id) + 1, 0) FROM messages WHERE topic_id = ${topicId}`);
  }
}

/** The fields that these topics index. */
export function readIndexedFields(
  db: Queryable,
  topicIds: readonly number[],
): Promise<(IndexedField & { indexedFrom: number })[]> {
  return db.query(
    sql`SELECT ${COLUMNS} FROM search_fields f WHERE f.topic_id IN (${topicIds}) AND f.indexed_from IS NOT NULL`,
  );
}

/** Topics with a field that is still being filled or emptied. A deleted topic's fields count as no longer wanted. */
export async function readUnfinishedTopicIds(db: Queryable): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`SELECT DISTINCT f.topic_id AS id FROM search_fields f
    LEFT JOIN topics t ON t.id = f.topic_id WHERE NOT (f.indexed_from <=> 0) OR t.id IS NULL`);
  return rows.map(({ id }) => id);
}

/** Leaves out those that another node is working on. */
export function tryLockFields(tx: Transaction, topicId: number): Promise<IndexedField[]> {
  return tx.query(sql`SELECT ${COLUMNS} FROM search_fields f WHERE f.topic_id = ${topicId} FOR UPDATE SKIP LOCKED`);
}

export function saveProgress(tx: Transaction, { topicId, field, indexedFrom }: IndexedField): void {
  tx.defer(
    sql`UPDATE search_fields SET indexed_from = ${indexedFrom} WHERE topic_id = ${topicId} AND field = ${field}`,
  );
}

export function deleteField(tx: Transaction, { topicId, field }: IndexedField): void {
  tx.defer(sql`DELETE FROM search_fields WHERE topic_id = ${topicId} AND field = ${field}`);
}
