import type { Queryable } from "../session.ts";
import { inserts, replacing, sql } from "../sql.ts";

// `amqp_nodes` has a row for each node that has had AMQP connections. `seen_at` is 0 once it has been given up.

export async function insertAmqpNode(db: Queryable, id: string, now: number): Promise<void> {
  await db.run(sql`INSERT IGNORE INTO amqp_nodes VALUES (${id}, ${now})`);
}

/** Returns false if the node has been given up. */
export async function touchAmqpNode(db: Queryable, id: string, now: number): Promise<boolean> {
  const { affectedRows } = await db.run(
    sql`UPDATE amqp_nodes SET seen_at = GREATEST(seen_at + 1, ${now}) WHERE id = ${id} AND seen_at > 0`,
  );
  return affectedRows > 0;
}

export async function readSilentNodeIds(db: Queryable, before: number): Promise<string[]> {
  return (await db.query<{ id: string }>(sql`SELECT id FROM amqp_nodes WHERE seen_at < ${before}`)).map(({ id }) => id);
}

export async function readNodeIdsStartingWith(db: Queryable, prefix: string): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    sql`SELECT id FROM amqp_nodes WHERE LEFT(id, ${prefix.length}) = ${prefix}`,
  );
  return rows.map(({ id }) => id);
}

/** Returns whether it is given up, which it is not if it has just been seen again. */
export async function giveUpNode(db: Queryable, id: string, silentSince: number): Promise<boolean> {
  await db.run(sql`UPDATE amqp_nodes SET seen_at = 0 WHERE id = ${id} AND seen_at < ${silentSince}`);
  return (await db.query(sql`SELECT 1 FROM amqp_nodes WHERE id = ${id} AND seen_at = 0`)).length > 0;
}

export async function deleteAmqpNode(db: Queryable, id: string): Promise<void> {
  await db.run(sql`DELETE FROM amqp_connections WHERE node_id = ${id}`);
  await db.run(sql`DELETE FROM amqp_nodes WHERE id = ${id}`);
}

export interface ConnectionRow {
  id: string;
  topic: string;
  /** The name on its leases. */
  consumer: string;
  /** JSON. */
  description: string;
}

export async function saveConnections(
  db: Queryable,
  nodeId: string,
  changed: readonly ConnectionRow[],
  closedIds: readonly string[],
): Promise<void> {
  const rows = changed.map(({ id, topic, consumer, description }) => [id, nodeId, topic, consumer, description]);
  const head = sql`INSERT INTO amqp_connections (id,node_id,topic_name,consumer,description)`;
  for (const { statement } of inserts(head, rows, replacing("description"))) await db.run(statement);
  if (closedIds.length > 0) await db.run(sql`DELETE FROM amqp_connections WHERE id IN (${closedIds})`);
}

/** Those of other nodes that have been seen since. */
export async function readConnectionDescriptions(
  db: Queryable,
  topic: string,
  ownId: string,
  since: number,
): Promise<string[]> {
  const rows = await db.query<{ description: string }>(sql`SELECT c.description FROM amqp_nodes n
    JOIN amqp_connections c ON c.node_id = n.id WHERE n.id <> ${ownId} AND n.seen_at >= ${since} AND c.topic_name = ${topic}`);
  return rows.map(({ description }) => description);
}

export async function readConsumerNames(db: Queryable, nodeId: string): Promise<string[]> {
  const rows = await db.query<{ consumer: string }>(
    sql`SELECT consumer FROM amqp_connections WHERE node_id = ${nodeId}`,
  );
  return rows.map(({ consumer }) => consumer);
}
