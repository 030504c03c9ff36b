import type { Delivery } from "../../domain/delivery.ts";
import { INSIGHT_TABLES } from "../insight/prune.ts";
import { recordOutcomes } from "../operations/record-outcomes.ts";
import { ROW_HOMES, selectDeliveries } from "../queue/delivery-rows.ts";
import { selectLeases, writeLeases } from "../queue/leases.ts";
import { releaseMessages } from "../queue/messages.ts";
import { selectRuns, unpack } from "../queue/runs.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, sql, trusted } from "../sql.ts";
import { deleteTraces, deleteUncounted } from "./delete.ts";

/** A lease holds up to 1,000 deliveries. */
const LEASES_PER_STEP = 10;

const RUNS_PER_STEP = 4;

const GROUP_TABLES = ["order_keys", "consumers", "group_gates", "group_counts", ...INSIGHT_TABLES];
const TOPIC_TABLES = ["unrouted", "publish_keys", "stream_entries", "stream_readers", "stream_partitions"];

/** One statement, so a delivery on its way between two of the tables is seen in one. */
async function anyRows(db: Queryable, tables: readonly string[], owned: Sql): Promise<boolean> {
  const probes = tables.map((table) => sql`EXISTS (SELECT 1 FROM ${trusted(table)} WHERE ${owned})`);
  const [row] = await db.query<{ found: number }>(sql`SELECT ${joined(probes, " OR ")} AS found`);
  return Boolean(row?.found);
}

/** Returns whether rows may be left. */
async function deleteSome(tx: Transaction, tables: readonly string[], owned: Sql, limit: number): Promise<boolean> {
  const written = await Promise.all(
    tables.map((table) => tx.run(sql`DELETE FROM ${trusted(table)} WHERE ${owned} LIMIT ${limit}`)),
  );
  return written.some(({ affectedRows }) => affectedRows === limit);
}

/** A receipt would otherwise show these as open for ever. */
function cancelWatched(tx: Transaction, deliveries: readonly Delivery[]): void {
  recordOutcomes(
    tx,
    deliveries.filter(({ watched }) => watched).map((delivery) => ({ ...delivery, state: "cancelled" })),
  );
}

/** Deletes part of what a deleted group has left, and at last its own row. Returns whether to go on at once. */
export async function purgeGroup(tx: Transaction, id: number, limit: number): Promise<boolean> {
  const owned = sql`group_id = ${id}`;
  const leases = await selectLeases(
    tx,
    sql`leases l FORCE INDEX (PRIMARY) WHERE ${owned} LIMIT ${LEASES_PER_STEP} FOR UPDATE SKIP LOCKED`,
  );
  if (leases.length > 0) {
    const held = leases.flatMap((lease) => [...lease.deliveries.values()]);
    writeLeases(
      tx,
      leases.map((lease) => ({ ...lease, deliveries: new Map() })),
    );
    cancelWatched(tx, held);
    await deleteTraces(tx, held);
    return true;
  }
  for (const home of ROW_HOMES) {
    const rows = sql`${trusted(home)} d FORCE INDEX (PRIMARY) WHERE ${owned} LIMIT ${limit} FOR UPDATE SKIP LOCKED`;
    const deliveries = await selectDeliveries(tx, home, rows);
    if (deliveries.length === 0) continue;
    cancelWatched(tx, deliveries);
    await deleteUncounted(tx, home, deliveries);
    return true;
  }
  const runs = await selectRuns(
    tx,
    sql`fresh_runs r FORCE INDEX (PRIMARY) WHERE ${owned} LIMIT ${RUNS_PER_STEP} FOR UPDATE SKIP LOCKED`,
  );
  unpack(tx, runs);
  if (runs.length > 0) return true;
  // An entry still in the ledger would bring the group's counts back when it is folded.
  if (await anyRows(tx, ["leases", "fresh_runs", ...ROW_HOMES, "ledger"], owned)) return false;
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
