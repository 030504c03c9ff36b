import type { Lease } from "../../domain/lease.ts";
import { selectLeases } from "../queue/leases.ts";
import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

/** How many deliveries the consumer holds in each of these groups. */
export async function countHeld(db: Queryable, groupIds: number[], consumer: string): Promise<Map<number, number>> {
  const rows = await db.query<{ groupId: number; held: number }>(sql`SELECT group_id AS groupId, SUM(held) AS held
    FROM leases WHERE group_id IN (${groupIds}) AND consumer = ${consumer} GROUP BY group_id`);
  return new Map(rows.map(({ groupId, held }) => [groupId, held]));
}

export function readLeasesOf(db: Queryable, groupIds: number[], consumer: string): Promise<Lease[]> {
  return selectLeases(db, sql`leases l WHERE group_id IN (${groupIds}) AND consumer = ${consumer}`);
}
