import type { Delivery, DeliveryRef } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

/** A member of a frozen set, with what tells whether it has been leased or acted on since. */
export type Item = Pick<Delivery, "groupId" | "messageId" | "leaseCount" | "events" | "archivedBy">;

export interface SampleRow extends DeliveryRef {
  topic: string;
  group: string;
  key: string | null;
  fields: string | null;
  start: Buffer;
}

export function insertItems(tx: Transaction, operationId: number, items: readonly Item[]): void {
  tx.deferInsert(
    sql`INSERT INTO operation_items (operation_id,message_id,group_id,turns,events,archived_by,outcome)`,
    items.map((item) => [
      operationId,
      item.messageId,
      item.groupId,
      item.leaseCount,
      item.events,
      item.archivedBy,
      "waiting",
    ]),
  );
}

/** Oldest message first, so that those which share an order key are queued again in order. */
export function readItemsAfter(db: Queryable, operationId: number, after: DeliveryRef, limit: number): Promise<Item[]> {
  return db.query<Item>(sql`SELECT message_id AS messageId, group_id AS groupId, turns AS leaseCount, events, archived_by AS archivedBy
    FROM operation_items FORCE INDEX (PRIMARY) WHERE operation_id = ${operationId} AND message_id >= ${after.messageId}
    AND (message_id > ${after.messageId} OR group_id > ${after.groupId}) AND outcome = 'waiting'
    ORDER BY message_id, group_id LIMIT ${limit}`);
}

export function markItems(
  tx: Transaction,
  operationId: number,
  refs: readonly DeliveryRef[],
  outcome: "skipped" | "applied" | "open",
): void {
  if (refs.length === 0) return;
  const pairs = refs.map(({ messageId, groupId }) => [messageId, groupId]);
  tx.defer(sql`UPDATE ${wanted(["message_id", "group_id"], pairs)} STRAIGHT_JOIN operation_items i FORCE INDEX (PRIMARY)
    ON i.operation_id = ${operationId} AND i.message_id = wanted.message_id AND i.group_id = wanted.group_id
    SET i.outcome = ${outcome}`);
}

/** Lets the operations that wait on deliveries wait on the copies that took their place. */
export function moveOpenItems(tx: Transaction, moves: readonly { from: DeliveryRef; to: DeliveryRef }[]): void {
  if (moves.length === 0) return;
  const rows = moves.map(({ from, to }) => [from.messageId, from.groupId, to.messageId, to.groupId]);
  tx.defer(sql`UPDATE ${wanted(["message_id", "group_id", "to_message_id", "to_group_id"], rows)}
    STRAIGHT_JOIN operation_items i FORCE INDEX (by_delivery)
    ON i.message_id = wanted.message_id AND i.group_id = wanted.group_id AND i.outcome = 'open'
    SET i.message_id = wanted.to_message_id, i.group_id = wanted.to_group_id`);
}

/** Returns how many went. */
export async function deleteItems(tx: Transaction, operationId: number, limit: number): Promise<number> {
  const { affectedRows } = await tx.run(
    sql`DELETE FROM operation_items WHERE operation_id = ${operationId} ORDER BY message_id, group_id LIMIT ${limit}`,
  );
  return affectedRows;
}

/** The first `limit` items, less those whose message or group is gone. */
export function readSample(db: Queryable, operationId: number, limit: number): Promise<SampleRow[]> {
  return db.query<SampleRow>(sql`SELECT m.id AS messageId, g.id AS groupId, g.topic_name AS topic, g.name AS \`group\`, m.message_key AS \`key\`, m.fields,
      m.body AS start
    FROM (SELECT message_id, group_id FROM operation_items FORCE INDEX (PRIMARY) WHERE operation_id = ${operationId}
      ORDER BY message_id, group_id LIMIT ${limit}) i
    STRAIGHT_JOIN messages m ON m.id = i.message_id STRAIGHT_JOIN topic_groups g ON g.id = i.group_id AND g.live = 1
    ORDER BY i.message_id, i.group_id`);
}

/** Every outcome that an item can have once the action has been applied to it. */
const APPLIED = ["applied", "open", "succeeded", "dead", "cancelled"];

/** The deliveries of an operation below a position, highest first. */
export async function readOperationRefs(
  db: Queryable,
  operationId: number,
  outcome: string | undefined,
  low: number,
  below: DeliveryRef,
  limit: number,
): Promise<DeliveryRef[]> {
  const read = (one: string | undefined): Promise<DeliveryRef[]> => {
    const items = one
      ? sql`FORCE INDEX (by_outcome) WHERE operation_id = ${operationId} AND outcome = ${one}`
      : sql`FORCE INDEX (PRIMARY) WHERE operation_id = ${operationId}`;
    return db.query<DeliveryRef>(sql`SELECT group_id AS groupId, message_id AS messageId FROM operation_items ${items}
      AND message_id BETWEEN ${low} AND ${below.messageId} AND (message_id < ${below.messageId} OR group_id < ${below.groupId})
      ORDER BY message_id DESC, group_id DESC LIMIT ${limit}`);
  };
  const lists = await Promise.all((outcome === "applied" ? APPLIED : [outcome]).map(read));
  return lists
    .flat()
    .sort((a, b) => b.messageId - a.messageId || b.groupId - a.groupId)
    .slice(0, limit);
}
