import type { Delivery } from "../../domain/delivery.ts";
import { selectLeases } from "../queue/leases.ts";
import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

/** The deliveries that any of these consumers holds in any of these groups. */
export async function readHeld(db: Queryable, groupIds: number[], consumers: string[]): Promise<Delivery[]> {
  if (groupIds.length === 0 || consumers.length === 0) return [];
  const leases = await selectLeases(db, sql`leases l WHERE group_id IN (${groupIds}) AND consumer IN (${consumers})`);
  return leases.flatMap(({ deliveries }) => [...deliveries.values()]);
}
