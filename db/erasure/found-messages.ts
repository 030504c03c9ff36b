// `erasure_messages` lists the messages that an erasure has found. Their rows stay until it is done.
import type { MessageHead } from "../../domain/message.ts";
import type { Queryable, Transaction } from "../session.ts";
import { replacing, sql } from "../sql.ts";

const INSERT = sql`INSERT INTO erasure_messages (erasure_id,message_id,erased,message_key)`;

export function addFound(tx: Transaction, erasureId: number, messages: readonly MessageHead[]): void {
  const rows = messages.map(({ id, key }) => [erasureId, id, false, key]);
  tx.deferInsert(INSERT, rows, replacing("message_key"));
}

export function markErased(tx: Transaction, erasureId: number, ids: readonly number[]): void {
  const rows = ids.map((id) => [erasureId, id, true, null]);
  tx.deferInsert(INSERT, rows, replacing("erased"));
}

/** Newest first, so that erasing the head of an order key does not release another message that is about to go. */
export async function readUnerasedIds(db: Queryable, erasureId: number, limit: number): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`SELECT message_id AS id FROM erasure_messages FORCE INDEX (by_erased)
    WHERE erasure_id = ${erasureId} AND erased = 0 ORDER BY message_id DESC LIMIT ${limit}`);
  return rows.map(({ id }) => id);
}

export async function isErasedKey(db: Queryable, erasureId: number, key: string): Promise<boolean> {
  const rows = await db.query(sql`SELECT 1 FROM erasure_messages FORCE INDEX (by_key)
    WHERE erasure_id = ${erasureId} AND message_key = ${Buffer.from(key)} LIMIT 1`);
  return rows.length > 0;
}

/** How many of these different ids the erasure has erased, and how many are still stored. */
export async function countErased(
  db: Queryable,
  erasureId: number,
  ids: readonly number[],
): Promise<{ erased: number; stored: number }> {
  const [row] = await db.query<{ erased: number; stored: number }>(sql`SELECT
    (SELECT COUNT(*) FROM erasure_messages FORCE INDEX (PRIMARY) WHERE erasure_id = ${erasureId} AND message_id IN (${ids})) AS erased,
    (SELECT COUNT(*) FROM messages FORCE INDEX (PRIMARY) WHERE id IN (${ids})) AS \`stored\``);
  return row ?? { erased: 0, stored: 0 };
}

/** Whether an operation has deliveries, and all are of erased messages. It stops at the first that is not. */
export async function isWhollyErased(db: Queryable, erasureId: number, operationId: number): Promise<boolean> {
  const items = sql`operation_items i FORCE INDEX (PRIMARY) WHERE i.operation_id = ${operationId}`;
  const [any, others] = await Promise.all([
    db.query(sql`SELECT 1 FROM ${items} LIMIT 1`),
    db.query(sql`SELECT 1 FROM ${items} AND (SELECT erased FROM erasure_messages e
      WHERE e.erasure_id = ${erasureId} AND e.message_id = i.message_id) IS NULL LIMIT 1`),
  ]);
  return any.length > 0 && others.length === 0;
}
