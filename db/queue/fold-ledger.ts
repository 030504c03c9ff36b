import { STATES } from "../../contract/states.ts";
import type { Transaction } from "../session.ts";
import { sql, trusted, wanted } from "../sql.ts";
import { COUNT_COLUMNS } from "./ledger.ts";

const SUMS = trusted(STATES.map((state) => `SUM(l.${state}) AS ${state}`).join(","));
const ADD_SUMS = trusted(STATES.map((state) => `${state}=group_counts.${state}+VALUES(${state})`).join(","));

/** Those of the groups whose counts another transaction holds. It locks the others'. */
export async function stillBlocked(tx: Transaction, groupIds: readonly number[]): Promise<number[]> {
  if (groupIds.length === 0) return [];
  const rows = sql`SELECT c.group_id AS id FROM ${wanted(
    ["id"],
    groupIds.map((id) => [id]),
  )} STRAIGHT_JOIN group_counts c FORCE INDEX (PRIMARY) ON c.group_id = wanted.id`;
  const [existing, locked] = await Promise.all([
    tx.query<{ id: number }>(rows),
    tx.query<{ id: number }>(sql`${rows} FOR UPDATE SKIP LOCKED`),
  ]);
  const lockedIds = new Set(locked.map(({ id }) => id));
  return existing.flatMap(({ id }) => (lockedIds.has(id) ? [] : id));
}

/** The groups with entries in the ledger whose counts another transaction holds. */
export async function readBlockedGroups(tx: Transaction): Promise<number[]> {
  const rows = await tx.query<{ id: number }>(sql`SELECT DISTINCT group_id AS id FROM ledger`);
  return stillBlocked(
    tx,
    rows.map(({ id }) => id),
  );
}

/**
 * Adds the oldest entries to `group_counts`, and passes their activity on to the charts. Returns how many there were.
 * They go by their ids, never by a range, because one with a lower id may commit at any moment.
 */
export async function foldLedger(tx: Transaction, limit: number, exceptGroups: readonly number[]): Promise<number> {
  const rows = await tx.query<{ id: number }>(
    sql`SELECT id FROM ledger FORCE INDEX (PRIMARY) WHERE group_id NOT IN (${[0, ...exceptGroups]})
      ORDER BY id LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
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
