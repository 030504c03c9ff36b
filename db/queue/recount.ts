import type { Counts } from "../../contract/groups.ts";
import type { State } from "../../contract/states.ts";
import { zeroCounts } from "../../domain/counts.ts";
import type { SubqueueRef } from "../../domain/subqueue.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** Counts a group's deliveries in their tables. It reads them all, but for the archived ones. */
export async function countRows(db: Queryable, groupId: number): Promise<Counts> {
  const here = sql`WHERE group_id = ${groupId}`;
  const rows = await db.query<{ state: State; total: number | null }>(sql`
    SELECT CAST(state AS CHAR) AS state, COUNT(*) AS total FROM detours ${here} GROUP BY state
    UNION ALL SELECT 'pending', COUNT(*) FROM fresh ${here}
    UNION ALL SELECT 'pending', SUM(last_id - first_id + 1) FROM fresh_runs ${here}
    UNION ALL SELECT 'pending', COUNT(*) FROM prioritized ${here}
    UNION ALL SELECT 'processing', SUM(held) FROM leases ${here}
    UNION ALL SELECT 'succeeded', COUNT(*) FROM succeeded ${here}
    UNION ALL SELECT 'succeeded', SUM(last_id - first_id + 1) FROM succeeded_runs ${here}`);
  const counts = zeroCounts();
  for (const { state, total } of rows) counts[state] += total ?? 0;
  return counts;
}

/** The sub-queues whose number is wrong, with what must be added to it. */
export function findSubqueueErrors(db: Queryable, groupId: number): Promise<(SubqueueRef & { added: number })[]> {
  return db.query(sql`SELECT ${groupId} AS groupId, priority, fair_key AS fairKey, SUM(total) AS added FROM (
      SELECT queue_priority AS priority, fair_key, COUNT(*) AS total FROM prioritized WHERE group_id = ${groupId}
      GROUP BY queue_priority, fair_key
      UNION ALL SELECT 0 - priority_rank, fair_key, 0 - waiting FROM subqueues WHERE group_id = ${groupId}
    ) parts GROUP BY priority, fair_key HAVING added <> 0`);
}

/** Lets one repair of a group run at a time. */
export async function lockRepairs(tx: Transaction, groupId: number): Promise<void> {
  await tx.query(sql`SELECT id FROM topic_groups WHERE id = ${groupId} FOR UPDATE`);
}
