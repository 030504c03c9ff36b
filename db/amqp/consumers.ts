import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

/** A connection, or without its id every connection of a node. */
export interface Holder {
  nodeId: string;
  connectionId?: string;
}

/** The AMQP consumers of all nodes. Ids rise in the order in which they began. Groups without any are left out. */
export async function readConsumerSummaries(
  db: Queryable,
  groupIds: readonly number[],
): Promise<Map<number, { count: number; firstId: number; exclusive: number }>> {
  const rows = await db.query<{ groupId: number; count: number; firstId: number; exclusive: number }>(
    sql`SELECT group_id AS groupId, COUNT(*) AS count, MIN(id) AS firstId, MAX(exclusive) AS exclusive
    FROM queue_consumers WHERE group_id IN (${groupIds}) GROUP BY group_id`,
  );
  return new Map(rows.map((row) => [row.groupId, row]));
}

export async function countConsumers(db: Queryable, groupId: number): Promise<number> {
  return (await readConsumerSummaries(db, [groupId])).get(groupId)?.count ?? 0;
}

/** Those of the queues that have ever had an AMQP consumer. */
export async function readOnceSubscribed(db: Queryable, groupIds: readonly number[]): Promise<number[]> {
  const rows = await db.query<{ id: number }>(
    sql`SELECT group_id AS id FROM group_gates WHERE group_id IN (${groupIds}) AND had_consumer`,
  );
  return rows.map(({ id }) => id);
}

/** Of a queue's oldest consumers. 0 is no limit. */
export async function readPrefetches(db: Queryable, groupId: number, limit: number): Promise<number[]> {
  const rows = await db.query<{ prefetch: number }>(
    sql`SELECT prefetch FROM queue_consumers FORCE INDEX (by_group) WHERE group_id = ${groupId} ORDER BY id LIMIT ${limit}`,
  );
  return rows.map(({ prefetch }) => prefetch);
}

export async function insertQueueConsumer(
  tx: Transaction,
  groupId: number,
  { nodeId, connectionId }: Required<Holder>,
  { exclusive, prefetch }: { exclusive: boolean; prefetch: number },
): Promise<number> {
  tx.defer(sql`UPDATE group_gates SET had_consumer = 1 WHERE group_id = ${groupId} AND had_consumer = 0`);
  const { insertId } = await tx.run(sql`INSERT INTO queue_consumers (group_id,node_id,connection_id,exclusive,prefetch)
    VALUES (${groupId}, ${nodeId}, ${connectionId}, ${exclusive}, ${prefetch})`);
  return insertId;
}

export function deleteQueueConsumer(tx: Transaction, id: number): void {
  tx.defer(sql`DELETE FROM queue_consumers WHERE id = ${id}`);
}

export function insertExclusiveQueue(
  tx: Transaction,
  groupId: number,
  { nodeId, connectionId }: Required<Holder>,
): void {
  tx.defer(sql`INSERT INTO exclusive_queues VALUES (${groupId}, ${nodeId}, ${connectionId})`);
}

export function deleteExclusiveQueue(tx: Transaction, groupId: number): void {
  tx.defer(sql`DELETE FROM exclusive_queues WHERE group_id = ${groupId}`);
}

/** Some of a holder's consumers and exclusive queues. `consumerId` is null for an exclusive queue. */
export function readHoldings(
  db: Queryable,
  { nodeId, connectionId }: Holder,
  limit: number,
): Promise<{ groupId: number; consumerId: number | null }[]> {
  const held =
    connectionId === undefined
      ? sql`node_id = ${nodeId}`
      : sql`node_id = ${nodeId} AND connection_id = ${connectionId}`;
  return db.query(sql`SELECT group_id AS groupId, id AS consumerId FROM queue_consumers WHERE ${held}
    UNION ALL SELECT group_id, NULL FROM exclusive_queues WHERE ${held} LIMIT ${limit}`);
}
