import { HOUR_MS } from "../../contract/limits.ts";
import type { Queryable, Transaction } from "../session.ts";
import { replacing, type Sql, sql, wanted } from "../sql.ts";

/** Notes when each group was last pulled from. Returns those that it could note: a locked row is passed over. */
export async function saveActiveAt(tx: Transaction, activeAt: ReadonlyMap<number, number>): Promise<number[]> {
  const rowsOf = (entries: [number, number][]): Sql => sql`${wanted(["group_id", "at"], entries)}
    STRAIGHT_JOIN group_gates g FORCE INDEX (PRIMARY) ON g.group_id = wanted.group_id`;
  const locked = await tx.query<{ id: number; at: number }>(
    sql`SELECT g.group_id AS id, wanted.at FROM ${rowsOf([...activeAt])} FOR UPDATE SKIP LOCKED`,
  );
  tx.defer(
    sql`UPDATE ${rowsOf(locked.map(({ id, at }) => [id, at]))} SET g.active_at = GREATEST(g.active_at, wanted.at)`,
  );
  return locked.map(({ id }) => id);
}

export function markActive(tx: Transaction, groupId: number, now: number): void {
  tx.defer(sql`UPDATE group_gates SET active_at = GREATEST(active_at, ${now}) WHERE group_id = ${groupId}`);
}

export interface Idleness {
  at: number;
  /** When this node started, or last found the database away. */
  resumedAt: number;
}

/** After a pause in service, how long a group waits at most for its consumers to come back. */
const LONGEST_GRACE_MS = HOUR_MS;

/** Expiring groups that hold no lease and had been left alone for long enough by `at`, also since `resumedAt`. */
export async function readAbandonedGroupIds(
  db: Queryable,
  { at, resumedAt }: Idleness,
  onlyId?: number,
): Promise<number[]> {
  const rows = await db.query<{
    id: number;
  }>(sql`SELECT g.id FROM topic_groups g STRAIGHT_JOIN group_gates a ON a.group_id = g.id
    WHERE g.live = 1 AND g.expires_after_ms IS NOT NULL AND a.active_at + g.expires_after_ms <= ${at}
      AND LEAST(g.expires_after_ms, ${LONGEST_GRACE_MS}) <= ${at - resumedAt} ${onlyId === undefined ? sql`` : sql`AND g.id = ${onlyId}`}
      AND NOT EXISTS (SELECT 1 FROM leases l WHERE l.group_id = g.id) LIMIT 100`);
  return rows.map(({ id }) => id);
}

export interface SeenConsumer {
  groupId: number;
  name: string;
  version: string | null;
  seenAt: number;
}

/** Saves those that have a row, unless it is locked. Returns those that have none. */
export async function updateConsumers(tx: Transaction, consumers: readonly SeenConsumer[]): Promise<SeenConsumer[]> {
  const rows = sql`SELECT wanted.position FROM ${wanted(
    ["position", "group_id", "name"],
    consumers.map(({ groupId, name }, position) => [position, groupId, name]),
  )} STRAIGHT_JOIN consumers c FORCE INDEX (PRIMARY) ON c.group_id = wanted.group_id AND c.name = UNHEX(wanted.name)`;
  const positionsOf = async (statement: Sql): Promise<Set<number>> =>
    new Set((await tx.query<{ position: number }>(statement)).map(({ position }) => position));
  const [existing, locked] = await Promise.all([positionsOf(rows), positionsOf(sql`${rows} FOR UPDATE SKIP LOCKED`)]);
  await saveConsumers(
    tx,
    consumers.filter((_, position) => locked.has(position)),
  );
  return consumers.filter((_, position) => !existing.has(position));
}

export async function saveConsumers(db: Queryable, consumers: readonly SeenConsumer[]): Promise<void> {
  if (consumers.length === 0) return;
  const rows = consumers
    .toSorted((a, b) => a.groupId - b.groupId || (a.name < b.name ? -1 : 1))
    .map(({ groupId, name, version, seenAt }) => [groupId, name, version, seenAt]);
  await db.run(
    sql`INSERT INTO consumers (group_id,name,version,seen_at) VALUES ${rows} ${replacing("version", "seen_at")}`,
  );
}
