import { STATES } from "../../contract/states.ts";
import type { Transaction } from "../session.ts";
import { sql, trusted, wanted } from "../sql.ts";
import { COUNT_COLUMNS } from "./ledger.ts";

const SUMS = trusted(STATES.map((state) => `SUM(l.${state}) AS ${state}`).join(","));
const ADD_SUMS = trusted(STATES.map((state) => `${state}=group_counts.${state}+VALUES(${state})`).join(","));

/**
 * Adds the oldest entries to `group_counts`, and passes their activity on to the charts. Returns how many there were.
 * They go by their ids, never by a range, because one with a lower id may commit at any moment.
 */
export async function foldLedger(tx: Transaction, limit: number): Promise<number> {
  const rows = await tx.query<{ id: number }>(
    sql`SELECT id FROM ledger ORDER BY id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
  if (rows.length === 0) return 0;
  const taken = sql`${wanted(
    ["id"],
    rows.map(({ id }) => [id]),
  )} STRAIGHT_JOIN ledger l FORCE INDEX (PRIMARY) ON l.id = wanted.id`;
  const ofLiveGroups = sql`${taken} STRAIGHT_JOIN topic_groups g FORCE INDEX (PRIMARY) ON g.id = l.group_id AND g.live = 1`;
  tx.defer(sql`INSERT INTO group_counts (group_id,${COUNT_COLUMNS})
    SELECT * FROM (SELECT l.group_id, ${SUMS} FROM ${ofLiveGroups} GROUP BY l.group_id) sums ORDER BY group_id
    ON DUPLICATE KEY UPDATE ${ADD_SUMS}`);
  tx.defer(sql`INSERT INTO activity (group_id,at,growth,activity) SELECT l.group_id, l.at, l.pending + l.retrying, l.activity
    FROM ${ofLiveGroups} WHERE l.activity IS NOT NULL OR l.pending + l.retrying <> 0`);
  tx.defer(sql`DELETE l FROM ${taken}`);
  return rows.length;
}
