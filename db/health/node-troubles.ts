import type { TroubleReason } from "../../contract/health.ts";
import type { Queryable } from "../session.ts";
import { replacing, sql } from "../sql.ts";

/** One trouble as one node saw it. */
export interface NodeTrouble {
  reason: TroubleReason;
  topic: string | null;
  detail: string;
  /** For `storage_full`: the table that had no room. */
  table?: string;
  /** The node's host and process id. */
  node: string;
  count: number;
  firstAt: number;
  lastAt: number;
}

export async function saveNodeTroubles(db: Queryable, nodeId: string, troubles: NodeTrouble[]): Promise<void> {
  const lastAt = Math.max(0, ...troubles.map((trouble) => trouble.lastAt));
  await db.run(sql`INSERT INTO node_troubles (node_id, last_at, troubles)
    VALUES (${nodeId}, ${lastAt}, ${JSON.stringify(troubles)}) ${replacing("last_at", "troubles")}`);
}

/** Those of nodes that have stopped are included. */
export async function readOtherNodesTroubles(db: Queryable, nodeId: string, since: number): Promise<NodeTrouble[]> {
  const rows = await db.query<{ troubles: string }>(
    sql`SELECT troubles FROM node_troubles WHERE node_id <> ${nodeId} AND last_at >= ${since}`,
  );
  return rows.flatMap(({ troubles }) => JSON.parse(troubles) as NodeTrouble[]);
}

export async function deleteTroublesBefore(db: Queryable, at: number): Promise<void> {
  await db.run(sql`DELETE FROM node_troubles WHERE last_at < ${at}`);
}
