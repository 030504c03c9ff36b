import type { Transaction } from "../session.ts";
import { replacing, sql, trusted } from "../sql.ts";

// For a queue with a limit in bytes: the sum of its pending bodies. Each transaction that changes it holds its row.

export function addQueueBytes(tx: Transaction, changes: ReadonlyMap<number, number>): void {
  for (const [groupId, bytes] of [...changes].sort(([a], [b]) => a - b)) {
    tx.defer(sql`UPDATE queue_bytes SET bytes = GREATEST(bytes + ${bytes}, 0) WHERE group_id = ${groupId}`);
  }
}

export async function lockQueueBytes(tx: Transaction, groupId: number): Promise<number> {
  const [row] = await tx.query<{ bytes: number }>(
    sql`SELECT bytes FROM queue_bytes WHERE group_id = ${groupId} ${tx.forUpdate}`,
  );
  return row?.bytes ?? 0;
}

/** For a queue that is given the limit. It reads every pending delivery. */
export async function recountQueueBytes(tx: Transaction, groupId: number): Promise<void> {
  const parts = [
    ["fresh", "m.id = d.message_id"],
    ["fresh_runs", "m.id BETWEEN d.first_id AND d.last_id"],
    ["prioritized", "m.id = d.message_id"],
    ["detours", "m.id = d.message_id AND d.state = 'pending'"],
  ].map(
    ([table = "", match = ""]) => sql`SELECT SUM(m.size) AS bytes FROM ${trusted(table)} d
      STRAIGHT_JOIN messages m FORCE INDEX (PRIMARY) ON ${trusted(match)} WHERE d.group_id = ${groupId}`,
  );
  const rows = await Promise.all(parts.map((part) => tx.query<{ bytes: number | null }>(part)));
  const total = rows.flat().reduce((sum, { bytes }) => sum + Number(bytes), 0);
  tx.defer(sql`INSERT INTO queue_bytes VALUES (${groupId}, ${total}) ${replacing("bytes")}`);
}
