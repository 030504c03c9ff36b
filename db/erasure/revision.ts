import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** It rises when an erasure has removed something that a node may still have in memory. */
export async function readErasureRevision(db: Queryable): Promise<number> {
  const [row] = await db.query<{ revision: number }>(sql`SELECT revision FROM erasure_state`);
  return row?.revision ?? 0;
}

export function raiseErasureRevision(tx: Transaction): void {
  tx.defer(sql`UPDATE erasure_state SET revision = revision + 1`);
}

/** A look at a release that has begun is not stored, since it may quote a sample that has been erased. */
export function discardJudgingInFlight(tx: Transaction): void {
  tx.defer(sql`UPDATE releases SET revision = revision + 1, due_at = 0 WHERE settled = 0`);
}
