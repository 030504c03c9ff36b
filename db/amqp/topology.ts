import type { Binding, BindingFields } from "../../domain/amqp/exchange.ts";
import { packTable, unpackTable } from "../../domain/amqp/field-table.ts";
import type { TopologyChange, TopologyKind, TopologyValues } from "../../domain/amqp/topology.ts";
import { nextRevision } from "../queue/revisions.ts";
import type { Queryable, Transaction } from "../session.ts";
import { replacing, type Sql, sql } from "../sql.ts";

const UPDATE_ENTRY = replacing("revision", "definition", "source", "destination", "deleted_at");

type Destination = Pick<BindingFields, "destinationType" | "destination">;

/** A queue and an exchange may have the same name. */
function destinationKey({ destinationType, destination }: Destination): string {
  return destinationType[0] + destination;
}

function encode(value: object): string {
  return JSON.stringify(value, (_, field: unknown) => (field instanceof Map ? packTable(field) : field));
}

function decode<Kind extends TopologyKind>(kind: Kind, definition: string): TopologyValues[Kind] {
  const value = JSON.parse(definition);
  if (kind === "exchange" || kind === "binding") value.arguments = unpackTable(value.arguments);
  return value;
}

async function select<Kind extends TopologyKind>(
  db: Queryable,
  topicId: number,
  kind: Kind,
  rest: Sql,
): Promise<TopologyValues[Kind][]> {
  const rows = await db.query<{ definition: string }>(sql`SELECT definition FROM topology
    WHERE topic_id = ${topicId} AND kind = ${kind} AND definition IS NOT NULL ${rest}`);
  return rows.map(({ definition }) => decode(kind, definition));
}

/** Entries that have changed since a revision, deleted ones too. With null, all that exist. */
export async function readTopologyChanges(
  db: Queryable,
  topicId: number,
  since: number | null,
): Promise<TopologyChange[]> {
  const which = since === null ? sql`definition IS NOT NULL` : sql`revision > ${since}`;
  const rows = await db.query<{ kind: TopologyKind; name: string; revision: number; definition: string | null }>(
    sql`SELECT kind, name, revision, definition FROM topology WHERE topic_id = ${topicId} AND ${which}`,
  );
  return rows.map(
    ({ definition, ...row }) => ({ ...row, value: definition && decode(row.kind, definition) }) as TopologyChange,
  );
}

export async function readEntry<Kind extends TopologyKind>(
  db: Queryable,
  topicId: number,
  kind: Kind,
  name: string,
): Promise<TopologyValues[Kind] | undefined> {
  return (await select(db, topicId, kind, sql`AND name = ${name}`))[0];
}

/** By name. */
export function readEntries<Kind extends TopologyKind>(
  db: Queryable,
  topicId: number,
  kind: Kind,
): Promise<TopologyValues[Kind][]> {
  return select(db, topicId, kind, sql`ORDER BY name`);
}

export function readBindingsFrom(
  db: Queryable,
  topicId: number,
  source: string,
  limit = Number.MAX_SAFE_INTEGER,
): Promise<Binding[]> {
  return select(db, topicId, "binding", sql`AND source = ${source} LIMIT ${limit}`);
}

export function readBindingsTo(
  db: Queryable,
  topicId: number,
  destinations: readonly Destination[],
): Promise<Binding[]> {
  return select(db, topicId, "binding", sql`AND destination IN (${destinations.map(destinationKey)})`);
}

export async function putEntry<Kind extends TopologyKind>(
  tx: Transaction,
  topicId: number,
  kind: Kind,
  name: string,
  value: TopologyValues[Kind],
): Promise<void> {
  const ends = "source" in value ? [value.source, destinationKey(value)] : [null, null];
  const row = [topicId, kind, name, await nextRevision(tx, topicId), encode(value), ...ends, null];
  tx.deferInsert(
    sql`INSERT INTO topology (topic_id,kind,name,revision,definition,source,destination,deleted_at)`,
    [row],
    UPDATE_ENTRY,
  );
}

/** The rows stay for a while without a definition, so that nodes which read only the changes learn of them. */
export async function deleteEntries(
  tx: Transaction,
  topicId: number,
  kind: TopologyKind,
  names: readonly string[],
  now: number,
): Promise<void> {
  if (names.length === 0) return;
  const revision = await nextRevision(tx, topicId);
  const rows = names.map((name) => [topicId, kind, name, revision, now]);
  tx.deferInsert(sql`INSERT INTO topology (topic_id,kind,name,revision,deleted_at)`, rows, UPDATE_ENTRY);
}

/** Returns whether more may be left. */
export async function pruneDeletedEntries(db: Queryable, before: number, limit: number): Promise<boolean> {
  const { affectedRows } = await db.run(
    sql`DELETE FROM topology WHERE deleted_at < ${before} ORDER BY deleted_at LIMIT ${limit}`,
  );
  return affectedRows === limit;
}

/** Holds off every other change to the topic's groups and topology until the commit. Publishes go on. */
export async function lockTopology(tx: Transaction, topicId: number): Promise<void> {
  await tx.run(sql`INSERT INTO topic_revisions VALUES (${topicId}, 0) ON DUPLICATE KEY UPDATE revision = revision`);
}
