import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql, wanted } from "../sql.ts";
import { hashOf } from "./fields.ts";

export interface TopicField {
  topicId: number;
  field: string;
}

export interface IndexedValue extends TopicField {
  value: string;
  messageId: number;
}

function ofField({ topicId, field }: TopicField): Sql {
  return sql`topic_id = ${topicId} AND field_hash = ${hashOf(field)}`;
}

export function insertValues(tx: Transaction, values: readonly IndexedValue[]): void {
  tx.deferInsert(
    sql`INSERT IGNORE INTO search_values (topic_id,field_hash,value_hash,message_id)`,
    values.map(({ topicId, field, value, messageId }) => [topicId, hashOf(field), hashOf(value), messageId]),
  );
}

/** Messages that may have the value, highest id first. */
export function readMessagesWithValue(
  db: Queryable,
  field: TopicField,
  value: string,
  { low, high }: { low: number; high: number },
  limit: number,
): Promise<{ id: number; topicId: number }[]> {
  return db.query(sql`SELECT message_id AS id, topic_id AS topicId FROM search_values FORCE INDEX (PRIMARY)
    WHERE ${ofField(field)} AND value_hash = ${hashOf(value)} AND message_id BETWEEN ${low} AND ${high}
    ORDER BY message_id DESC LIMIT ${limit}`);
}

/** Which fields of these topics may have which of the values. `index` is the value's place in the list. */
export function readFieldsWithValues(
  db: Queryable,
  topicIds: readonly number[],
  values: readonly string[],
): Promise<(TopicField & { index: number })[]> {
  const hashes = wanted(
    ["place", "hash"],
    values.map((value, index) => [index, hashOf(value)]),
  );
  return db.query(sql`SELECT f.topic_id AS topicId, f.field, wanted.place AS \`index\` FROM search_fields f STRAIGHT_JOIN ${hashes}
    WHERE f.topic_id IN (${topicIds}) AND f.indexed_from IS NOT NULL AND (SELECT 1 FROM search_values v FORCE INDEX (PRIMARY)
      WHERE v.topic_id = f.topic_id AND v.field_hash = f.field_hash AND v.value_hash = wanted.hash LIMIT 1) = 1`);
}

/** Returns how many went. */
export async function deleteValues(tx: Transaction, field: TopicField, limit: number): Promise<number> {
  const { affectedRows } = await tx.run(sql`DELETE FROM search_values WHERE ${ofField(field)} LIMIT ${limit}`);
  return affectedRows;
}
