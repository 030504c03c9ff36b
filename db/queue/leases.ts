import { type Delivery, newDelivery } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, type SqlValue, sql } from "../sql.ts";

export interface LeaseRef {
  groupId: number;
  id: string;
}

/** The deliveries of one pull that are still unanswered. They share a row, which saves two writes for each. */
export interface Lease extends LeaseRef {
  deliveries: Map<number, Delivery>;
  /** Whether the table has its row already. */
  stored: boolean;
}

interface LeaseRow extends LeaseRef {
  leasedAt: number;
  expiresAt: number;
  consumer: string | null;
  version: string | null;
  items: string;
}

/** `extraMs` is how much later than the row it expires. `rest` holds what differs from a first attempt. */
type Item = [
  messageId: number,
  dueAt: number,
  weight: number,
  extraMs: number,
  rest?: Partial<Delivery> & { turns: number },
];

function toItem(delivery: Delivery, rowExpiresAt: number): Item {
  const item: Item = [
    delivery.messageId,
    delivery.dueAt,
    delivery.responseBytes,
    (delivery.leaseExpiresAt ?? rowExpiresAt) - rowExpiresAt,
  ];
  const { expiresAt, maxRetries, orderKey, events } = delivery;
  if (events > 0 || expiresAt !== null || maxRetries !== null || orderKey !== null) {
    const { attempts, failures, leaseCount, generation, orderSeq, watched, fingerprint } = delivery;
    item[4] = {
      expiresAt,
      maxRetries,
      attempts,
      failures,
      turns: leaseCount,
      events,
      generation,
      orderKey,
      orderSeq,
      watched,
      fingerprint,
    };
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
  return rest ? Object.assign(delivery, rest, { leaseCount: rest.turns }) : delivery;
}

/** `from` is all that follows FROM, and calls the table `l`. */
export async function selectLeases(db: Queryable, from: Sql): Promise<Lease[]> {
  const rows = await db.query<LeaseRow>(sql`SELECT l.group_id AS groupId, l.id, l.leased_at AS leasedAt,
    l.expires_at AS expiresAt, l.consumer, l.version, l.items FROM ${from}`);
  return rows.map((row) => {
    const deliveries = new Map<number, Delivery>();
    for (const item of JSON.parse(row.items) as Item[]) deliveries.set(item[0], fromItem(row, item));
    return { groupId: row.groupId, id: row.id, deliveries, stored: true };
  });
}

export async function lockLease(tx: Transaction, { groupId, id }: LeaseRef): Promise<Lease | undefined> {
  return (await selectLeases(tx, sql`leases l WHERE group_id = ${groupId} AND id = ${id} FOR UPDATE`))[0];
}

/** Whether the row still held all of these deliveries. A lease only shrinks, so their number is proof enough. */
export async function deleteIfWhole(tx: Transaction, { groupId, id, deliveries }: Lease): Promise<boolean> {
  const { affectedRows } = await tx.run(
    sql`DELETE FROM leases WHERE group_id = ${groupId} AND id = ${id} AND held = ${deliveries.size}`,
  );
  return affectedRows > 0;
}

export function lockExpiredLeases(tx: Transaction, now: number, limit: number): Promise<Lease[]> {
  return selectLeases(
    tx,
    sql`leases l FORCE INDEX (by_expiry) WHERE expires_at <= ${now} ORDER BY expires_at LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

export function writeLeases(tx: Transaction, leases: Iterable<Lease>): void {
  const added: SqlValue[][] = [];
  for (const { groupId, id, deliveries, stored } of leases) {
    const held = [...deliveries.values()];
    const [first] = held;
    if (!first) {
      if (stored) tx.defer(sql`DELETE FROM leases WHERE group_id = ${groupId} AND id = ${id}`);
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
  tx.deferInsert(
    sql`INSERT INTO leases (group_id,id,leased_at,expires_at,consumer,version,held,first_id,last_id,items)`,
    added,
  );
}
