import type { Delivery } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { replacing, type Sql, type SqlValue, sql, wanted } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";

export interface OrderKeyRef {
  groupId: number;
  orderKey: string;
}

/** The unfinished deliveries of one order key in one group. All but the head are blocked. It has a row while there are any. */
export interface OrderKeyRow extends OrderKeyRef {
  headId: number | null;
  headSeq: number | null;
  nextSeq: number;
  length: number;
}

const INSERT = sql`INSERT INTO order_keys (group_id,order_key,head_id,head_seq,next_seq,length)`;
const ROW = sql`k.group_id AS groupId, k.order_key AS orderKey, head_id AS headId, head_seq AS headSeq, next_seq AS nextSeq, length`;

/** Transactions take keys in one order, so that they wait for each other and do not deadlock. */
function inLockOrder<Ref extends OrderKeyRef>(refs: readonly Ref[]): Ref[] {
  return refs.toSorted((a, b) => a.groupId - b.groupId || (a.orderKey < b.orderKey ? -1 : 1));
}

function keysAt(refs: readonly OrderKeyRef[]): Sql {
  const rows = inLockOrder(refs).map(({ groupId, orderKey }) => [groupId, orderKey]);
  return sql`${wanted(["group_id", "order_key"], rows)} STRAIGHT_JOIN order_keys k FORCE INDEX (PRIMARY)
    ON k.group_id = wanted.group_id AND k.order_key = UNHEX(wanted.order_key)`;
}

function toValues(rows: readonly OrderKeyRow[]): SqlValue[][] {
  return inLockOrder(rows).map((row) => [row.groupId, row.orderKey, row.headId, row.headSeq, row.nextSeq, row.length]);
}

/** Those of the keys that exist. */
export async function readOrderKeys(db: Queryable, refs: readonly OrderKeyRef[]): Promise<OrderKeyRow[]> {
  return refs.length === 0 ? [] : db.query<OrderKeyRow>(sql`SELECT ${ROW} FROM ${keysAt(refs)}`);
}

/** Locks those of the keys that exist. */
export function lockOrderKeys(tx: Transaction, refs: readonly OrderKeyRef[]): Promise<OrderKeyRow[]> {
  return tx.query<OrderKeyRow>(sql`SELECT ${ROW} FROM ${keysAt(refs)} ${tx.forUpdate}`);
}

/** If another transaction has added one of the keys meanwhile, this one fails with `DUPLICATE_KEY`. */
export function insertOrderKeys(tx: Transaction, rows: readonly OrderKeyRow[]): void {
  tx.deferInsert(INSERT, toValues(rows));
}

export function updateOrderKeys(tx: Transaction, rows: readonly OrderKeyRow[]): void {
  tx.deferInsert(INSERT, toValues(rows), replacing("head_id", "head_seq", "next_seq", "length"));
}

export function deleteOrderKeys(tx: Transaction, refs: readonly OrderKeyRef[]): void {
  if (refs.length > 0) tx.defer(sql`DELETE k FROM ${keysAt(refs)}`);
}

export async function lockNextInOrder(
  tx: Transaction,
  { groupId, orderKey }: OrderKeyRef,
  afterSeq: number,
): Promise<Delivery | undefined> {
  const [next] = await selectDeliveries(
    tx,
    "detours",
    sql`detours d FORCE INDEX (by_order)
    WHERE group_id = ${groupId} AND order_key = ${orderKey} AND order_seq > ${afterSeq} ORDER BY order_seq LIMIT 1 ${tx.forUpdate}`,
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

/** A page of a group's keys. */
export function readOrderKeysAfter(
  db: Queryable,
  groupId: number,
  after: string,
  limit: number,
): Promise<OrderKeyRow[]> {
  return db.query<OrderKeyRow>(
    sql`SELECT ${ROW} FROM order_keys k FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} AND order_key > ${after} ORDER BY order_key LIMIT ${limit}`,
  );
}

/** The keys with the most deliveries behind their head. */
export function readMostBlockedKeys(db: Queryable, groupId: number, limit: number): Promise<OrderKeyRow[]> {
  return db.query<OrderKeyRow>(
    sql`SELECT ${ROW} FROM order_keys k FORCE INDEX (by_length) WHERE group_id = ${groupId} AND length > 1 ORDER BY length DESC LIMIT ${limit}`,
  );
}
