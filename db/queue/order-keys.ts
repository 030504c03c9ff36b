import type { Delivery } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { replacing, sql } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";

export interface OrderKeyRef {
  groupId: number;
  orderKey: string;
}

/** The line of one order key in one group. Only its head is not blocked. The row exists while the line is not empty. */
export interface OrderLine extends OrderKeyRef {
  headId: number | null;
  headSeq: number | null;
  nextSeq: number;
  length: number;
}

const INSERT = sql`INSERT INTO order_keys (group_id,order_key,head_id,head_seq,next_seq,length)`;
const LINE = sql`group_id AS groupId, order_key AS orderKey, head_id AS headId, head_seq AS headSeq, next_seq AS nextSeq, length`;

/** Locks the lines, creating those that are missing, in one order so that transactions queue rather than deadlock. */
export async function lockOrderLines(tx: Transaction, refs: readonly OrderKeyRef[]): Promise<OrderLine[]> {
  const sorted = refs.toSorted((a, b) => a.groupId - b.groupId || (a.orderKey < b.orderKey ? -1 : 1));
  tx.deferInsert(
    INSERT,
    sorted.map(({ groupId, orderKey }) => [groupId, orderKey, null, null, 0, 0]),
    sql`ON DUPLICATE KEY UPDATE length = length`,
  );
  const keysByGroup = new Map<number, string[]>();
  for (const { groupId, orderKey } of sorted) {
    const keys = keysByGroup.get(groupId);
    if (keys) keys.push(orderKey);
    else keysByGroup.set(groupId, [orderKey]);
  }
  const found = await Promise.all(
    [...keysByGroup].map(([groupId, keys]) =>
      tx.query<OrderLine>(
        sql`SELECT ${LINE} FROM order_keys FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} AND order_key IN (${keys})`,
      ),
    ),
  );
  return found.flat();
}

export function saveOrderLines(tx: Transaction, lines: readonly OrderLine[]): void {
  tx.deferInsert(
    INSERT,
    lines
      .filter((line) => line.length > 0)
      .map((line) => [line.groupId, line.orderKey, line.headId, line.headSeq, line.nextSeq, line.length]),
    replacing("head_id", "head_seq", "next_seq", "length"),
  );
  for (const { groupId, orderKey, length } of lines) {
    if (length <= 0) tx.defer(sql`DELETE FROM order_keys WHERE group_id = ${groupId} AND order_key = ${orderKey}`);
  }
}

export async function lockNextInLine(
  tx: Transaction,
  { groupId, orderKey }: OrderKeyRef,
  afterSeq: number,
): Promise<Delivery | undefined> {
  const [next] = await selectDeliveries(
    tx,
    "detours",
    sql`detours d FORCE INDEX (by_order)
    WHERE group_id = ${groupId} AND order_key = ${orderKey} AND order_seq > ${afterSeq} ORDER BY order_seq LIMIT 1 FOR UPDATE`,
  );
  return next;
}

/** Dead heads that hold their key. */
export function lockDeadHeads(tx: Transaction, groupId: number, limit: number): Promise<Delivery[]> {
  return selectDeliveries(
    tx,
    "detours",
    sql`order_keys k STRAIGHT_JOIN detours d FORCE INDEX (PRIMARY)
    ON d.group_id = k.group_id AND d.message_id = k.head_id WHERE k.group_id = ${groupId} AND d.state = 'dead' LIMIT ${limit} FOR UPDATE`,
  );
}

/** The longest lines that have anything behind their head. */
export function readLongestLines(db: Queryable, groupId: number, limit: number): Promise<OrderLine[]> {
  return db.query<OrderLine>(
    sql`SELECT ${LINE} FROM order_keys FORCE INDEX (by_length) WHERE group_id = ${groupId} AND length > 1 ORDER BY length DESC LIMIT ${limit}`,
  );
}
