import { eq, lt } from "drizzle-orm";
import { nodes } from "../schema/queue.ts";
import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

export type NodeRow = typeof nodes.$inferSelect;

export interface Pulse {
  /** The database's time. */
  now: number;
  ownSeenAt: number | null;
  /** When another node was last seen. */
  peerSeenAt: number | null;
}

export async function readPulse(db: Queryable, nodeId: string): Promise<Pulse> {
  const [row] = await db.query<Pulse>(
    sql`SELECT UNIX_TIMESTAMP(NOW(6)) * 1000 AS now, MAX(IF(id = ${nodeId}, seen_at, NULL)) AS ownSeenAt,
      MAX(IF(id = ${nodeId}, NULL, seen_at)) AS peerSeenAt FROM nodes`,
  );
  if (!row) throw new Error("An aggregate returned no row");
  return row;
}

export async function saveNode(db: Queryable, node: typeof nodes.$inferInsert): Promise<void> {
  await db.orm
    .insert(nodes)
    .values(node)
    .onDuplicateKeyUpdate({ set: { seenAt: node.seenAt, clockSkewMs: node.clockSkewMs } });
}

export async function deleteNode(db: Queryable, id: string): Promise<void> {
  await db.orm.delete(nodes).where(eq(nodes.id, id));
}

export async function deleteNodesSeenBefore(db: Queryable, at: number): Promise<void> {
  await db.orm.delete(nodes).where(lt(nodes.seenAt, at));
}
