import { chunked } from "../../contract/lists.ts";
import { type Delivery, isSuspect, newDelivery, SUSPECT_AFTER_LOSSES } from "../../domain/delivery.ts";
import type { Lease, LeaseRef, LeaseSummary, LostWith } from "../../domain/lease.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, type SqlValue, sql, wanted } from "../sql.ts";
import { type Field, fieldsIn } from "./delivery-fields.ts";

interface LeaseRow extends LeaseRef {
  leasedAt: number;
  expiresAt: number;
  consumer: string | null;
  version: string | null;
  lostWith: LostWith;
  items: string;
}

/** `extraMs` is how much later than the row it expires. `rest` holds what differs from a first attempt. */
type Item = [messageId: number, dueAt: number, responseBytes: number, extraMs: number, rest?: Record<string, unknown>];

const FIRST_ATTEMPT: Delivery = { ...newDelivery(0, 0, 0, 0), state: "processing", attempts: 1, leaseCount: 1 };

/** What `rest` can hold. The names are part of the stored format. */
const REST = fieldsIn("leases").map((field) => ({
  field,
  name: field === "leaseCount" ? "turns" : field,
  usual: FIRST_ATTEMPT[field],
}));

function toItem(delivery: Delivery, rowExpiresAt: number): Item {
  const { messageId, dueAt, responseBytes, leaseExpiresAt } = delivery;
  const item: Item = [messageId, dueAt, responseBytes, (leaseExpiresAt ?? rowExpiresAt) - rowExpiresAt];
  for (const { field, name, usual } of REST) {
    if (delivery[field] === usual) continue;
    item[4] ??= {};
    item[4][name] = delivery[field];
  }
  return item;
}

function fromItem(row: LeaseRow, [messageId, dueAt, responseBytes, extraMs, rest]: Item): Delivery {
  const delivery = newDelivery(row.groupId, messageId, dueAt, responseBytes);
  delivery.state = "processing";
  delivery.attempts = delivery.leaseCount = 1;
  delivery.leaseId = row.id;
  delivery.changedAt = delivery.leasedAt = delivery.attemptedAt = row.leasedAt;
  delivery.leaseExpiresAt = row.expiresAt + extraMs;
  delivery.consumer = row.consumer;
  delivery.version = row.version;
  if (!rest) return delivery;
  for (const { field, name } of REST) {
    const value = rest[name];
    if (value !== undefined) (delivery as Record<Field, unknown>)[field] = value;
  }
  return delivery;
}

const LEASE_HEAD = sql`l.group_id AS groupId, l.id, l.leased_at AS leasedAt, l.expires_at AS expiresAt, l.consumer,
  l.version, l.lost_with AS lostWith`;

/** `from` is all that follows FROM, and calls the table `l`. */
export async function selectLeases(db: Queryable, from: Sql): Promise<Lease[]> {
  const rows = await db.query<LeaseRow>(sql`SELECT ${LEASE_HEAD}, l.items FROM ${from}`);
  return rows.map((row) => {
    const deliveries = new Map<number, Delivery>();
    for (const item of JSON.parse(row.items) as Item[]) deliveries.set(item[0], fromItem(row, item));
    return { groupId: row.groupId, id: row.id, deliveries, stored: true, lostWith: row.lostWith };
  });
}

/** The deliveries that these groups have leased, with message ids from `low` to `high`. */
export async function readLeasedBetween(
  db: Queryable,
  groupIds: readonly number[],
  low: number,
  high: number,
): Promise<Delivery[]> {
  const leases = await selectLeases(
    db,
    sql`leases l WHERE group_id IN (${groupIds}) AND first_id <= ${high} AND last_id >= ${low}`,
  );
  const held = leases.flatMap((lease) => [...lease.deliveries.values()]);
  return held.filter(({ messageId }) => messageId >= low && messageId <= high);
}

export async function lockLease(tx: Transaction, { groupId, id }: LeaseRef): Promise<Lease | undefined> {
  return (await selectLeases(tx, sql`leases l WHERE group_id = ${groupId} AND id = ${id} ${tx.forUpdate}`))[0];
}

/** The rows of these leases as `l`, in the order given. */
function rowsAt(refs: readonly LeaseRef[]): Sql {
  return sql`${wanted(
    ["group_id", "id"],
    refs.map(({ groupId, id }) => [groupId, id]),
  )}
    STRAIGHT_JOIN leases l FORCE INDEX (PRIMARY) ON l.group_id = wanted.group_id AND l.id = UNHEX(wanted.id)`;
}

/** Locks those that exist, in the order given. */
export async function lockLeases(tx: Transaction, refs: readonly LeaseRef[]): Promise<Lease[]> {
  if (refs.length > 1) return selectLeases(tx, sql`${rowsAt(refs)} ${tx.forUpdate}`);
  const lease = refs[0] && (await lockLease(tx, refs[0]));
  return lease ? [lease] : [];
}

function deleteLeases(tx: Transaction, refs: readonly LeaseRef[]): void {
  const [only] = refs;
  if (refs.length > 1) tx.defer(sql`DELETE l FROM ${rowsAt(refs)}`);
  else if (only) tx.defer(sql`DELETE FROM leases WHERE group_id = ${only.groupId} AND id = ${only.id}`);
}

export function readGroupLeases(db: Queryable, groupId: number): Promise<Lease[]> {
  return selectLeases(db, sql`leases l WHERE group_id = ${groupId}`);
}

const SUSPECT_ITEM = `"lostLeases":(?![0-${SUSPECT_AFTER_LOSSES - 1}][,}])`;

/**
 * Named consumers' leases in all groups, and the unnamed ones of these groups. A crashed consumer's are read again for
 * each few that are reclaimed, so the server leaves out the items of those that hold no suspect.
 */
export async function summarizeConsumerLeases(
  db: Queryable,
  names: readonly string[],
  groupIds: readonly number[],
): Promise<LeaseSummary[]> {
  const rows = await db.query<LeaseRow & { held: number }>(sql`SELECT ${LEASE_HEAD}, held,
      IF(LOCATE('lostLeases', CAST(items AS BINARY)) > 0 AND items REGEXP ${SUSPECT_ITEM}, items, '[]') AS items
    FROM leases l WHERE consumer IN (${names}) OR (consumer IS NULL AND group_id IN (${groupIds}))`);
  return rows.map((row) => {
    const { groupId, id, consumer, held, lostWith } = row;
    const suspects = (JSON.parse(row.items) as Item[]).filter((item) => isSuspect(fromItem(row, item))).length;
    return { groupId, id, consumer, held, suspects, lostWith };
  });
}

/** A lease that another transaction holds is being answered, so it is left alone. */
export async function markLostWith(tx: Transaction, { groupId, id }: LeaseRef, lostWith: LostWith): Promise<void> {
  const row = sql`group_id = ${groupId} AND id = ${id}`;
  const locked = await tx.query(sql`SELECT 1 FROM leases WHERE ${row} FOR UPDATE SKIP LOCKED`);
  if (locked.length > 0) tx.defer(sql`UPDATE leases SET lost_with = GREATEST(lost_with, ${lostWith}) WHERE ${row}`);
}

export function writeLeases(tx: Transaction, leases: Iterable<Lease>): void {
  const added: SqlValue[][] = [];
  const emptied: LeaseRef[] = [];
  for (const { groupId, id, deliveries, stored } of leases) {
    const held = [...deliveries.values()];
    const [first] = held;
    if (!first) {
      if (stored) emptied.push({ groupId, id });
      continue;
    }
    const expiresAt = Math.min(...held.map((delivery) => delivery.leaseExpiresAt ?? 0));
    const items = JSON.stringify(held.map((delivery) => toItem(delivery, expiresAt)));
    if (stored) {
      tx.defer(sql`UPDATE leases SET expires_at = ${expiresAt}, held = ${held.length}, items = ${items}
        WHERE group_id = ${groupId} AND id = ${id}`);
    } else {
      const range = [Math.min(...deliveries.keys()), Math.max(...deliveries.keys())];
      added.push([groupId, id, first.leasedAt, expiresAt, first.consumer, first.version, held.length, ...range, items]);
    }
  }
  deleteLeases(tx, emptied);
  tx.deferInsert(
    sql`INSERT INTO leases (group_id,id,leased_at,expires_at,consumer,version,held,first_id,last_id,items)`,
    added,
  );
}

/** Sets when each lease runs out. One that another transaction holds is passed over. Returns the ids of the others. */
export async function renewLeases(
  tx: Transaction,
  leases: readonly (LeaseRef & { expiresAt: number })[],
): Promise<string[]> {
  const rowsOf = (some: typeof leases): Sql =>
    sql`${wanted(
      ["group_id", "id", "expires_at"],
      some.map(({ groupId, id, expiresAt }) => [groupId, id, expiresAt]),
    )}
    STRAIGHT_JOIN leases l FORCE INDEX (PRIMARY) ON l.group_id = wanted.group_id AND l.id = UNHEX(wanted.id)`;
  const locked = await tx.query<{ id: string }>(sql`SELECT l.id FROM ${rowsOf(leases)} FOR UPDATE SKIP LOCKED`);
  const ids = new Set(locked.map(({ id }) => id));
  if (ids.size > 0)
    tx.defer(sql`UPDATE ${rowsOf(leases.filter(({ id }) => ids.has(id)))} SET l.expires_at = wanted.expires_at`);
  return [...ids];
}

/** Lets the leases of consumers that are known to be gone run out now. */
export async function endLeasesOf(db: Queryable, consumers: readonly string[], now: number): Promise<void> {
  const found = await db.query<LeaseRef>(
    sql`SELECT group_id AS groupId, id FROM leases WHERE consumer IN (${consumers})`,
  );
  for (const some of chunked(found, 1000))
    await db.run(sql`UPDATE ${rowsAt(some)} SET l.expires_at = LEAST(l.expires_at, ${now})`);
}
