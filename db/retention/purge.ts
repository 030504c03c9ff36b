import type { Delivery } from "../../domain/delivery.ts";
import type { Lease } from "../../domain/lease.ts";
import { INSIGHT_TABLES } from "../insight/prune.ts";
import { DELIVERY_TABLES } from "../queue/delivery-fields.ts";
import { selectDeliveries } from "../queue/delivery-rows.ts";
import { selectLeases } from "../queue/leases.ts";
import { releaseMessages } from "../queue/messages.ts";
import { readTopicStamps } from "../queue/revisions.ts";
import { deliveriesIn, RUN_TABLES, runsOf, selectRuns } from "../queue/runs.ts";
import { UNHELD_LISTS } from "../queue/unheld.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, sql, trusted } from "../sql.ts";
import { deleteSome } from "./delete.ts";

/** Each holds up to a few hundred deliveries. */
const LEASES_OR_RUNS_PER_STEP = 10;

const GROUP_TABLES = [
  "order_keys",
  "subqueues",
  "consumers",
  "group_gates",
  "group_counts",
  "queue_bytes",
  "queue_consumers",
  "exclusive_queues",
  ...INSIGHT_TABLES,
];
const TOPIC_TABLES = [
  "topic_revisions",
  ...UNHELD_LISTS,
  "publish_keys",
  "stream_entries",
  "stream_readers",
  "stream_partitions",
  "topology",
  "dropped_messages",
];

/** One statement, so a delivery on its way between two of the tables is seen in one. */
async function anyRows(db: Queryable, tables: readonly string[], owned: Sql): Promise<boolean> {
  const probes = tables.map((table) => sql`EXISTS (SELECT 1 FROM ${trusted(table)} WHERE ${owned})`);
  const [row] = await db.query<{ found: number }>(sql`SELECT ${joined(probes, " OR ")} AS found`);
  return Boolean(row?.found);
}

/** Whether a group of the topic is catching up. It locks the topic, so no group is created until the commit. */
export async function hasGroupCatchingUp(tx: Transaction, topicId: number): Promise<boolean> {
  await readTopicStamps(tx, [topicId], tx.forShare);
  return anyRows(tx, ["topic_groups"], sql`topic_id = ${topicId} AND live = 1 AND catch_up IS NOT NULL`);
}

/** Locks some of the deliveries that a deleted group has left, with the leases that hold any of them. */
export async function lockLeftovers(
  tx: Transaction,
  groupId: number,
  limit: number,
): Promise<{ leases: Lease[]; deliveries: Delivery[] }> {
  const some = (count: number): Sql =>
    sql`FORCE INDEX (PRIMARY) WHERE group_id = ${groupId} LIMIT ${count} FOR UPDATE SKIP LOCKED`;
  const leases = await selectLeases(tx, sql`leases l ${some(LEASES_OR_RUNS_PER_STEP)}`);
  let deliveries = leases.flatMap((lease) => [...lease.deliveries.values()]);
  for (const table of DELIVERY_TABLES)
    if (deliveries.length === 0)
      deliveries = await selectDeliveries(tx, table, sql`${trusted(table)} d ${some(limit)}`);
  for (const table of RUN_TABLES)
    if (deliveries.length === 0)
      deliveries = deliveriesIn(await selectRuns(tx, table, sql`${runsOf(table)} r ${some(LEASES_OR_RUNS_PER_STEP)}`));
  return { leases, deliveries };
}

/** Deletes some of the rest, once a deleted group has no deliveries, and at last its own row. Returns whether to go on. */
export async function deleteGroupRows(tx: Transaction, id: number, limit: number): Promise<boolean> {
  const owned = sql`group_id = ${id}`;
  if (await anyRows(tx, ["leases", ...DELIVERY_TABLES, ...RUN_TABLES.map((table) => runsOf(table).text)], owned))
    return false;
  if (await deleteSome(tx, GROUP_TABLES, owned, limit)) return true;
  tx.defer(sql`DELETE FROM topic_groups WHERE id = ${id}`);
  return false;
}

/** The same for a deleted topic, once its groups are gone. */
export async function purgeTopic(tx: Transaction, id: number, limit: number): Promise<boolean> {
  const owned = sql`topic_id = ${id}`;
  if (await anyRows(tx, ["topic_groups"], owned)) return false;
  const messages = await tx.query<{ id: number }>(
    sql`SELECT id FROM messages FORCE INDEX (by_topic) WHERE ${owned} ORDER BY id LIMIT ${limit}`,
  );
  await releaseMessages(
    tx,
    messages.map((message) => message.id),
  );
  if (messages.length > 0 || (await deleteSome(tx, TOPIC_TABLES, owned, limit))) return true;
  tx.defer(sql`DELETE FROM topics WHERE id = ${id}`);
  return false;
}
