import type { LastFailure } from "../../contract/look/deliveries.ts";
import { type DeliveryRef, refKey } from "../../domain/delivery.ts";
import type { Queryable } from "../session.ts";
import { type Sql, sql, wanted } from "../sql.ts";

export interface FailureRow extends DeliveryRef {
  /** The last error that a consumer gave. */
  error: string | null;
  kind: LastFailure | null;
}

export interface Handler {
  consumer: string | null;
  version: string | null;
}

const OF_DELIVERY = sql`history h FORCE INDEX (PRIMARY) WHERE h.message_id = wanted.message_id AND h.group_id = wanted.group_id`;
const NEWEST = sql`ORDER BY h.turn DESC, h.seq DESC LIMIT 1`;
const IS_FAILURE = sql`(h.fingerprint IS NOT NULL OR h.reason IN ('expired', 'overflow'))`;

/** By `refKey`. */
async function readForEach<Row>(
  db: Queryable,
  refs: readonly DeliveryRef[],
  columns: Sql,
): Promise<Map<string, Row & DeliveryRef>> {
  if (refs.length === 0) return new Map();
  const pairs = refs.map(({ messageId, groupId }) => [messageId, groupId]);
  const rows = await db.query<
    Row & DeliveryRef
  >(sql`SELECT wanted.message_id AS messageId, wanted.group_id AS groupId, ${columns}
    FROM ${wanted(["message_id", "group_id"], pairs)}`);
  return new Map(rows.map((row) => [refKey(row), row]));
}

export function readLastFailures(db: Queryable, refs: readonly DeliveryRef[]): Promise<Map<string, FailureRow>> {
  return readForEach(
    db,
    refs,
    sql`(SELECT h.error FROM ${OF_DELIVERY} AND h.error IS NOT NULL ${NEWEST}) AS error,
      (SELECT CASE WHEN h.error IS NOT NULL THEN 'error' WHEN h.reason = 'expired' THEN 'expired'
        WHEN h.reason = 'overflow' THEN 'overflow' WHEN h.event = 'lease_expired' THEN 'lease_expired' ELSE 'no_error' END
        FROM ${OF_DELIVERY} AND ${IS_FAILURE} ${NEWEST}) AS kind`,
  );
}

/** Of the whole text of each delivery's last failure. It is null where that failure has no text. */
export function readErrorDigests(
  db: Queryable,
  refs: readonly DeliveryRef[],
): Promise<Map<string, { digest: string | null }>> {
  return readForEach(
    db,
    refs,
    sql`(SELECT LEFT(SHA2(h.error, 256), 16) FROM ${OF_DELIVERY} AND ${IS_FAILURE} ${NEWEST}) AS digest`,
  );
}

/** Who made each delivery's first attempt that failed of this cause. `attempted` is 0 where none did, as with expiry. */
export function readFirstHandlers(
  db: Queryable,
  refs: readonly DeliveryRef[],
  fingerprint: string,
): Promise<Map<string, Handler & { attempted: number }>> {
  const first = sql`${OF_DELIVERY} AND h.fingerprint = ${fingerprint} ORDER BY h.turn, h.seq LIMIT 1`;
  return readForEach(
    db,
    refs,
    sql`(SELECT h.consumer FROM ${first}) AS consumer, (SELECT h.version FROM ${first}) AS version,
      COALESCE((SELECT 1 FROM ${first}), 0) AS attempted`,
  );
}
