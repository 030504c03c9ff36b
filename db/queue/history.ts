import { LIMITS } from "../../contract/limits.ts";
import type { DeliveryRef } from "../../domain/delivery.ts";
import type { HistoryEntry } from "../../domain/history.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

/** Appends the rows, and drops the lease that each new one pushes out of the last ones kept. */
export function appendHistory(tx: Transaction, rows: readonly HistoryEntry[]): void {
  if (rows.length === 0) return;
  tx.deferInsert(
    sql`INSERT INTO history
      (message_id,group_id,turn,seq,at,event,attempt,leased_at,consumer,version,error,fingerprint,actor,reason,copy_id)`,
    rows.map((row) => [
      ...[row.messageId, row.groupId, row.leaseNumber, row.seq, row.at, row.event, row.attempt, row.leasedAt],
      ...[row.consumer, row.version, row.error, row.fingerprint, row.actor, row.reason, row.copyId],
    ]),
  );
  const pushedOut = rows
    .filter((row) => row.leasedAt != null && row.leaseNumber > LIMITS.firstAttemptsKept + LIMITS.lastAttemptsKept)
    .map((row) => [row.messageId, row.groupId, row.leaseNumber - LIMITS.lastAttemptsKept]);
  if (pushedOut.length === 0) return;
  tx.defer(sql`DELETE h FROM ${wanted(["message_id", "group_id", "turn"], pushedOut)} STRAIGHT_JOIN history h FORCE INDEX (PRIMARY)
    ON h.message_id = wanted.message_id AND h.group_id = wanted.group_id AND h.turn = wanted.turn`);
}

export function deleteHistory(tx: Transaction, refs: readonly DeliveryRef[]): void {
  if (refs.length === 0) return;
  const pairs = refs.map(({ messageId, groupId }) => [messageId, groupId]);
  tx.defer(sql`DELETE h FROM ${wanted(["message_id", "group_id"], pairs)} STRAIGHT_JOIN history h FORCE INDEX (PRIMARY)
    ON h.message_id = wanted.message_id AND h.group_id = wanted.group_id`);
}

/** A message's rows in all its groups, oldest first within each. */
export function readHistory(db: Queryable, messageId: number): Promise<HistoryEntry[]> {
  return db.query<HistoryEntry>(sql`SELECT message_id AS messageId, group_id AS groupId, turn AS leaseNumber, seq, at, event, attempt,
    leased_at AS leasedAt, consumer, version, error, fingerprint, actor, reason, copy_id AS copyId
    FROM history WHERE message_id = ${messageId} ORDER BY group_id, turn, seq`);
}

/** Those of these messages that have ever been cancelled in a group. */
export async function readOnceCancelled(db: Queryable, messageIds: readonly number[]): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`SELECT DISTINCT message_id AS id FROM history
    WHERE message_id IN (${messageIds}) AND event = 'cancelled'`);
  return rows.map(({ id }) => id);
}
