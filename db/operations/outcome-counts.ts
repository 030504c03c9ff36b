import type { Queryable, Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

export interface OutcomeCounts {
  operationId: number;
  succeeded: number;
  dead: number;
  cancelled: number;
}

const SUMS = sql`operation_id AS operationId, SUM(succeeded) AS succeeded, SUM(dead) AS dead, SUM(cancelled) AS cancelled`;

/** The outcomes that are not yet in the operations' own rows. Read both in one snapshot. */
export async function readOutcomeCounts(
  db: Queryable,
  operationIds: readonly number[],
): Promise<Map<number, OutcomeCounts>> {
  const rows = await db.query<OutcomeCounts>(
    sql`SELECT ${SUMS} FROM operation_tallies WHERE operation_id IN (${operationIds}) GROUP BY operation_id`,
  );
  return new Map(rows.map((row) => [row.operationId, row]));
}

/** Adds the oldest counts to their operations' rows, and returns how many. */
export async function foldOutcomeCounts(tx: Transaction, limit: number): Promise<number> {
  const rows = await tx.query<{ id: number }>(
    sql`SELECT id FROM operation_tallies FORCE INDEX (PRIMARY) ORDER BY id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
  if (rows.length === 0) return 0;
  const ids = rows.map(({ id }) => [id]);
  const locked = sql`${wanted(["id"], ids)} STRAIGHT_JOIN operation_tallies t FORCE INDEX (PRIMARY) ON t.id = wanted.id`;
  for (const sum of await tx.query<OutcomeCounts>(
    sql`SELECT ${SUMS} FROM ${locked} GROUP BY operation_id ORDER BY operation_id`,
  )) {
    tx.defer(sql`UPDATE operations SET succeeded = succeeded + ${sum.succeeded}, dead = dead + ${sum.dead},
      cancelled = cancelled + ${sum.cancelled} WHERE id = ${sum.operationId}`);
  }
  tx.defer(sql`DELETE t FROM ${locked}`);
  return rows.length;
}
