import type { DeathRecord } from "../../domain/message.ts";
import type { Queryable } from "../session.ts";
import { type Sql, sql, trusted, wanted } from "../sql.ts";

const PLACES = [
  ["fresh", "PRIMARY", "message_id", ""],
  ["fresh_runs", "PRIMARY", "last_id", ""],
  ["prioritized", "PRIMARY", "message_id", ""],
  ["detours", "by_state", "message_id", "AND state = 'pending'"],
  ["detours", "by_state", "message_id", "AND state = 'retrying'"],
];

// In a correlated subquery, MySQL sorts all of a group's rows unless ORDER BY names the group too.
const ENDS: Sql[] = PLACES.flatMap(([table, index, column, condition]) =>
  ["ASC", "DESC"].map((order) =>
    trusted(`(SELECT ${column} FROM ${table} FORCE INDEX (${index}) WHERE group_id = wanted.id ${condition}
      ORDER BY group_id ${order}, ${column} ${order} LIMIT 1)`),
  ),
);

/** The ids of the oldest and newest messages that wait in each group. A few index look-ups, however much it holds. */
async function readWaitingEnds(db: Queryable, groupIds: readonly number[]): Promise<Map<number, number[]>> {
  const groups = wanted(
    ["id"],
    groupIds.map((id) => [id]),
  );
  const rows = await db.query<{ id: number; ends: string }>(
    sql`SELECT wanted.id, CONCAT_WS(',', ${ENDS}) AS ends FROM ${groups}`,
  );
  return new Map(rows.map(({ id, ends }) => [id, [...new Set(String(ends).split(",").filter(Boolean).map(Number))]]));
}

/** For those of the messages that a dead-letter exchange has made. */
export async function readDeaths(db: Queryable, ids: readonly number[]): Promise<Map<number, DeathRecord>> {
  if (ids.length === 0) return new Map();
  const rows = await db.query<{ id: number; death: string }>(
    sql`SELECT id, JSON_UNQUOTE(JSON_EXTRACT(fields, '$.death')) AS death FROM messages FORCE INDEX (PRIMARY)
      WHERE id IN (${ids}) HAVING death IS NOT NULL`,
  );
  return new Map(rows.map(({ id, death }) => [id, JSON.parse(death)]));
}

/** By group, the deaths of those of its oldest and newest waiting messages that have one. */
export async function readDeathsAtEnds(
  db: Queryable,
  groupIds: readonly number[],
): Promise<Map<number, DeathRecord[]>> {
  if (groupIds.length === 0) return new Map();
  const ends = await readWaitingEnds(db, groupIds);
  const deaths = await readDeaths(db, [...new Set([...ends.values()].flat())]);
  return new Map([...ends].map(([groupId, ids]) => [groupId, ids.flatMap((id) => deaths.get(id) ?? [])]));
}
