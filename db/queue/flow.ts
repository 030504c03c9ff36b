import { CLOSED_BREAKER } from "../../contract/breaker.ts";
import type { FlowState } from "../../domain/flow.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** With `skip`, returns nothing if another transaction holds the row. */
export async function lockFlowState(tx: Transaction, groupId: number, skip: boolean): Promise<FlowState | undefined> {
  const [row] = await tx.query<Omit<FlowState, "breaker"> & { breaker: string | null }>(
    sql`SELECT tokens, refilled_at AS refilledAt, plain_turn AS plainTurn, breaker FROM group_gates
      WHERE group_id = ${groupId} ${skip ? sql`FOR UPDATE SKIP LOCKED` : tx.forUpdate}`,
  );
  return row && { ...row, breaker: { ...CLOSED_BREAKER, ...JSON.parse(row.breaker ?? "{}") } };
}

export function saveFlowState(tx: Transaction, groupId: number, state: FlowState): void {
  tx.defer(sql`UPDATE group_gates SET tokens = ${state.tokens}, refilled_at = ${state.refilledAt},
    plain_turn = ${state.plainTurn}, breaker = ${JSON.stringify(state.breaker)} WHERE group_id = ${groupId}`);
}

export function resetBreaker(tx: Transaction, groupId: number): void {
  tx.defer(sql`UPDATE group_gates SET breaker = NULL WHERE group_id = ${groupId}`);
}

export async function countInFlight(db: Queryable, groupId: number): Promise<number> {
  const [row] = await db.query<{ held: number | null }>(
    sql`SELECT SUM(held) AS held FROM leases WHERE group_id = ${groupId}`,
  );
  return row?.held ?? 0;
}
