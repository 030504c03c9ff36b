import { FINISHED_STATES } from "../../contract/states.ts";
import type { Delivery } from "../../domain/delivery.ts";
import type { Transaction } from "../session.ts";
import { sql, trusted, wanted } from "../sql.ts";

/**
 * Tells the operations that wait on these deliveries how each has just finished. The sums are appended as rows of their own,
 * since an ack that updated an operation's row would wait for its steps.
 */
export function recordOutcomes(tx: Transaction, finished: readonly Delivery[]): void {
  for (const state of FINISHED_STATES) {
    const pairs = finished.filter((delivery) => delivery.state === state).map((d) => [d.messageId, d.groupId]);
    if (pairs.length === 0) continue;
    const open = sql`${wanted(["message_id", "group_id"], pairs)} STRAIGHT_JOIN operation_items i FORCE INDEX (by_delivery)
      ON i.message_id = wanted.message_id AND i.group_id = wanted.group_id AND i.outcome = 'open'`;
    const sums = trusted(FINISHED_STATES.map((column) => (column === state ? "COUNT(*)" : "0")).join(","));
    tx.defer(sql`INSERT INTO operation_tallies (operation_id, succeeded, dead, cancelled)
      SELECT i.operation_id, ${sums} FROM ${open} GROUP BY i.operation_id`);
    tx.defer(sql`UPDATE ${open} SET i.outcome = ${state}`);
  }
}
