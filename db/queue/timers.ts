import type { Delivery } from "../../domain/delivery.ts";
import type { Lease } from "../../domain/lease.ts";
import type { Queryable, Transaction } from "../session.ts";
import { type Sql, sql } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { selectLeases } from "./leases.ts";

/** One group, or all but some. */
export type WhichGroups = { only: number } | { except: readonly number[] };

function among(groups: WhichGroups): Sql {
  return "only" in groups ? sql`group_id = ${groups.only}` : sql`group_id NOT IN (${[0, ...groups.except]})`;
}

/** Deliveries that have become due or have expired; up to `limit` from each of the two tables. */
export async function lockWoken(tx: Transaction, now: number, limit: number, groups: WhichGroups): Promise<Delivery[]> {
  const found = await Promise.all([
    selectDeliveries(
      tx,
      "detours",
      sql`detours d FORCE INDEX (by_wake) WHERE wake_at <= ${now} AND ${among(groups)}
      ORDER BY wake_at LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
    ),
    selectDeliveries(
      tx,
      "prioritized",
      sql`prioritized d FORCE INDEX (by_expiry) WHERE expires_at <= ${now} AND ${among(groups)}
      ORDER BY expires_at LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
    ),
  ]);
  return found.flat();
}

export function lockExpiredLeases(tx: Transaction, now: number, limit: number, groups: WhichGroups): Promise<Lease[]> {
  return selectLeases(
    tx,
    sql`leases l FORCE INDEX (by_expiry) WHERE expires_at <= ${now} AND ${among(groups)}
    ORDER BY expires_at LIMIT ${limit} FOR UPDATE SKIP LOCKED`,
  );
}

export interface NextTimers {
  wakeAt: number | null;
  leaseExpiresAt: number | null;
}

export async function readNextTimers(db: Queryable): Promise<NextTimers> {
  const [row] = await db.query<NextTimers & { expiresAt: number | null }>(
    sql`SELECT (SELECT MIN(wake_at) FROM detours) AS wakeAt, (SELECT MIN(expires_at) FROM prioritized) AS expiresAt,
      (SELECT MIN(expires_at) FROM leases) AS leaseExpiresAt`,
  );
  const { wakeAt = null, expiresAt = null, leaseExpiresAt = null } = row ?? {};
  return { wakeAt: wakeAt === null ? expiresAt : Math.min(wakeAt, expiresAt ?? wakeAt), leaseExpiresAt };
}
