import type { Queryable } from "../session.ts";
import { type Sql, sql, trusted, wanted } from "../sql.ts";
import { NEVER_READY } from "./delivery-rows.ts";

// In a correlated subquery, MySQL sorts all of a group's rows unless ORDER BY names the group too.
function first(column: string, table: string, index: string, order: string, condition = ""): Sql {
  return trusted(`COALESCE((SELECT ${column} FROM ${table} FORCE INDEX (${index}) WHERE group_id = g.id ${condition}
    ORDER BY group_id, ${order} LIMIT 1), ${NEVER_READY})`);
}

const FIRST_READY_AT = sql`LEAST(${[
  first("due_at", "fresh", "PRIMARY", "message_id"),
  first("due_at", "fresh_runs", "PRIMARY", "last_id"),
  first("due_at", "prioritized", "PRIMARY", "message_id"),
  first("ready_at", "detours", "by_ready", "ready_at"),
]})`;

function groupsAt(ids: readonly number[]): Sql {
  return sql`${wanted(
    ["id"],
    ids.map((id) => [id]),
  )} STRAIGHT_JOIN topic_groups g FORCE INDEX (PRIMARY) ON g.id = wanted.id`;
}

export interface GroupHead {
  groupId: number;
  topicRevision: number;
  /** When the group's next delivery could, or can, be pulled; `NEVER_READY` if it has none. */
  readyAt: number;
}

/** A few index look-ups for each group, however much it holds. */
export function readGroupHeads(db: Queryable, groupIds: readonly number[]): Promise<GroupHead[]> {
  return db.query<GroupHead>(sql`SELECT g.id AS groupId, COALESCE(r.revision, 0) AS topicRevision, ${FIRST_READY_AT} AS readyAt
    FROM ${groupsAt(groupIds)} LEFT JOIN topic_revisions r ON r.topic_id = g.topic_id`);
}

/** When each group's oldest pending delivery became due, counting those behind an order key. */
export async function readOldestDue(db: Queryable, groupIds: readonly number[]): Promise<Map<number, number>> {
  const blocked = first("due_at", "detours", "by_state", "message_id", "AND state = 'pending'");
  const rows = await db.query<{ id: number; dueAt: number }>(
    sql`SELECT g.id, LEAST(${FIRST_READY_AT}, ${blocked}) AS dueAt FROM ${groupsAt(groupIds)}`,
  );
  return new Map(rows.map(({ id, dueAt }) => [id, dueAt]));
}
