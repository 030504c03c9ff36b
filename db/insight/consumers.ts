import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

export interface ConsumerRow {
  groupId: number;
  name: string;
  version: string | null;
  seenAt: number;
  inFlight: number;
}

/** Those seen since a time, and those that hold a lease: a consumer that is busy for long does not pull. */
export async function readConsumers(db: Queryable, groupIds: readonly number[], since: number): Promise<ConsumerRow[]> {
  const [seen, holding] = await Promise.all([
    db.query<ConsumerRow>(sql`SELECT group_id AS groupId, name, version, seen_at AS seenAt, 0 AS inFlight
      FROM consumers WHERE group_id IN (${groupIds}) AND seen_at >= ${since}`),
    db.query<ConsumerRow>(sql`SELECT group_id AS groupId, consumer AS name, MAX(version) AS version,
        MAX(leased_at) AS seenAt, SUM(held) AS inFlight
      FROM leases WHERE group_id IN (${groupIds}) GROUP BY group_id, consumer`),
  ]);
  const consumers = new Map<string, ConsumerRow>();
  for (const row of [...seen, ...holding]) {
    const name = row.name ?? "";
    const known = consumers.get(`${row.groupId}:${name}`);
    const latest = known && known.seenAt >= row.seenAt ? known : row;
    consumers.set(`${row.groupId}:${name}`, { ...latest, name, inFlight: row.inFlight + (known?.inFlight ?? 0) });
  }
  return [...consumers.values()];
}

/** By group, when a consumer was last seen pulling. */
export async function readLastPulls(db: Queryable, groupIds: readonly number[]): Promise<Map<number, number>> {
  const rows = await db.query<{ id: number; at: number }>(
    sql`SELECT group_id AS id, MAX(seen_at) AS at FROM consumers WHERE group_id IN (${groupIds}) GROUP BY group_id`,
  );
  return new Map(rows.map(({ id, at }) => [id, at]));
}
