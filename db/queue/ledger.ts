import type { Counts } from "../../contract/groups.ts";
import { STATES } from "../../contract/states.ts";
import { type LedgerEntry, zeroCounts } from "../../domain/counts.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql, trusted } from "../sql.ts";

export const COUNT_COLUMNS = trusted(STATES.join(","));
const COUNT_SUMS = trusted(STATES.map((state) => `SUM(${state}) AS ${state}`).join(","));

export function appendToLedger(tx: Transaction, entries: readonly LedgerEntry[]): void {
  tx.deferInsert(
    sql`INSERT INTO ledger (group_id,at,${COUNT_COLUMNS},activity)`,
    entries.map(({ groupId, at, counts, activity }) => [
      groupId,
      at,
      ...STATES.map((state) => counts[state]),
      activity && JSON.stringify(activity),
    ]),
  );
}

/** Exact counts: one statement sees what is folded and what is not. Every group asked for has an entry. */
export async function readCounts(db: Queryable, groupIds: readonly number[]): Promise<Map<number, Counts>> {
  const counts = new Map(groupIds.map((id) => [id, zeroCounts()]));
  if (groupIds.length === 0) return counts;
  const rows = await db.query<Counts & { groupId: number }>(sql`SELECT group_id AS groupId, ${COUNT_SUMS} FROM (
      SELECT group_id, ${COUNT_COLUMNS} FROM group_counts WHERE group_id IN (${groupIds})
      UNION ALL SELECT group_id, ${COUNT_COLUMNS} FROM ledger WHERE group_id IN (${groupIds})
    ) parts GROUP BY group_id`);
  for (const { groupId, ...sums } of rows) counts.set(groupId, sums);
  return counts;
}

export async function ledgerHasEntries(db: Queryable): Promise<boolean> {
  return (await db.query(sql`SELECT id FROM ledger ORDER BY id LIMIT 1`)).length > 0;
}
