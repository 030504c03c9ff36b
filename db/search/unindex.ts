import type { Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

/** Removes deleted messages from the indexes that search keeps: their values, and the links to their children. */
export function unindexMessages(tx: Transaction, messageIds: readonly number[]): void {
  if (messageIds.length === 0) return;
  const ids = wanted(
    ["id"],
    messageIds.map((id) => [id]),
  );
  tx.defer(
    sql`DELETE v FROM ${ids} STRAIGHT_JOIN search_values v FORCE INDEX (by_message) ON v.message_id = wanted.id`,
  );
  tx.defer(sql`DELETE c FROM ${ids} STRAIGHT_JOIN message_copies c FORCE INDEX (PRIMARY) ON c.origin_id = wanted.id`);
}
