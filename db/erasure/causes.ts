// `erasure_causes` lists the causes that an erasure's messages failed of, with a hash of each text that they failed with.
import type { ErrorRef } from "../insight/errors.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql } from "../sql.ts";

export interface TitledCause extends ErrorRef {
  title: string | null;
}

/** A long error is shortened in one way for the history and in another for a sample. Both keep its start. */
function hashOf(text: Sql): Sql {
  return sql`CRC32(LEFT(${text}, 500))`;
}

const INSERT = sql`INSERT IGNORE INTO erasure_causes (erasure_id,group_id,fingerprint,text_hash)`;

function isCause({ groupId, fingerprint }: ErrorRef): Sql {
  return sql`group_id = ${groupId} AND fingerprint = ${fingerprint}`;
}

/** Call it before the messages' history is deleted. */
export function noteCausesOf(tx: Transaction, erasureId: number, messageIds: readonly number[]): void {
  tx.defer(sql`${INSERT} SELECT DISTINCT ${erasureId}, group_id, fingerprint, ${hashOf(sql`error`)}
    FROM history FORCE INDEX (PRIMARY) WHERE message_id IN (${messageIds}) AND fingerprint IS NOT NULL AND error IS NOT NULL`);
}

/** Notes a sample as if an erased message had failed with it. */
export function noteSample(tx: Transaction, erasureId: number, ref: ErrorRef): void {
  tx.defer(sql`${INSERT} SELECT ${erasureId}, group_id, fingerprint, ${hashOf(sql`sample`)}
    FROM error_samples WHERE ${isCause(ref)}`);
}

/** The next causes whose sample begins as an error of an erased message did, by group and fingerprint. */
export function readErasedSamples(
  db: Queryable,
  erasureId: number,
  after: ErrorRef,
  limit: number,
): Promise<TitledCause[]> {
  return db.query(sql`SELECT c.group_id AS groupId, c.fingerprint, s.title FROM erasure_causes c FORCE INDEX (PRIMARY)
    STRAIGHT_JOIN error_samples s ON s.group_id = c.group_id AND s.fingerprint = c.fingerprint
    WHERE c.erasure_id = ${erasureId} AND c.text_hash = ${hashOf(sql`s.sample`)}
    AND (c.group_id > ${after.groupId} OR (c.group_id = ${after.groupId} AND c.fingerprint > ${after.fingerprint}))
    ORDER BY c.group_id, c.fingerprint LIMIT ${limit}`);
}

export function replaceSample(tx: Transaction, ref: ErrorRef, sample: string, title: string): void {
  tx.defer(sql`UPDATE error_samples SET sample = ${sample}, title = ${title} WHERE ${isCause(ref)}`);
}

/** The cause's next failure gives it a new one. */
export function deleteSample(tx: Transaction, ref: ErrorRef): void {
  tx.defer(sql`DELETE FROM error_samples WHERE ${isCause(ref)}`);
}

/** Whether the erasure has noted this cause in the group, or without a fingerprint any cause there. */
export async function isNoted(
  db: Queryable,
  erasureId: number,
  groupId: number,
  fingerprint?: string,
): Promise<boolean> {
  const cause = fingerprint === undefined ? sql`group_id = ${groupId}` : isCause({ groupId, fingerprint });
  return (
    (await db.query(sql`SELECT 1 FROM erasure_causes WHERE erasure_id = ${erasureId} AND ${cause} LIMIT 1`)).length > 0
  );
}

/** Release 0.1 stored no titles, and used a line of the sample. */
export async function hasCauseTitled(db: Queryable, groupId: number, title: string): Promise<boolean> {
  const bytes = Buffer.from(title);
  const rows = await db.query(sql`SELECT 1 FROM error_samples WHERE group_id = ${groupId}
    AND (CAST(title AS BINARY) = ${bytes} OR (title IS NULL AND LOCATE(${bytes}, sample) > 0)) LIMIT 1`);
  return rows.length > 0;
}

/** The ids at both ends of a table through which samples pass on their way to the causes. Null if it is empty. */
export async function readUnfoldedIds(
  db: Queryable,
  table: "ledger" | "activity",
): Promise<{ first: number | null; last: number | null }> {
  const [row] = await db.query<{ first: number | null; last: number | null }>(
    sql`SELECT MIN(id) AS first, MAX(id) AS last FROM ${table === "ledger" ? sql`ledger` : sql`activity`}`,
  );
  return row ?? { first: null, last: null };
}
