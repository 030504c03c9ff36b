import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";
import { NEVER_READY } from "./delivery-rows.ts";

// In a correlated subquery, MySQL sorts all of a group's rows unless ORDER BY names the group too.
const FIRST_READY_AT = sql`LEAST(
  COALESCE((SELECT due_at FROM fresh f FORCE INDEX (PRIMARY) WHERE f.group_id = g.id ORDER BY group_id, message_id LIMIT 1), ${NEVER_READY}),
  COALESCE((SELECT due_at FROM fresh_runs r FORCE INDEX (PRIMARY) WHERE r.group_id = g.id ORDER BY group_id, last_id LIMIT 1), ${NEVER_READY}),
  COALESCE((SELECT ready_at FROM detours d FORCE INDEX (by_ready) WHERE d.group_id = g.id ORDER BY group_id, ready_at LIMIT 1), ${NEVER_READY}))`;

export interface GroupHead {
  groupId: number;
  topicVersion: number;
  /** When the group's next delivery could, or can, be pulled; `NEVER_READY` if it has none. */
  readyAt: number;
}

/** Three index look-ups for each group, however much it holds. */
export function readGroupHeads(db: Queryable, groupIds: readonly number[]): Promise<GroupHead[]> {
  return db.query<GroupHead>(sql`SELECT g.id AS groupId, t.version AS topicVersion, ${FIRST_READY_AT} AS readyAt
    FROM topic_groups g STRAIGHT_JOIN topics t ON t.id = g.topic_id WHERE g.id IN (${groupIds})`);
}

/** When each group's oldest pending delivery became due, counting those behind an order key. */
export async function readOldestDue(db: Queryable, groupIds: readonly number[]): Promise<Map<number, number>> {
  const rows = await db.query<{ id: number; dueAt: number }>(sql`SELECT g.id, LEAST(${FIRST_READY_AT}, COALESCE(
      (SELECT due_at FROM detours d FORCE INDEX (by_state) WHERE d.group_id = g.id AND state = 'pending' ORDER BY group_id, message_id LIMIT 1),
      ${NEVER_READY})) AS dueAt
    FROM topic_groups g WHERE g.id IN (${groupIds})`);
  return new Map(rows.map(({ id, dueAt }) => [id, dueAt]));
}
