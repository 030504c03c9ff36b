import { type Connection, escapeId, type RowDataPacket } from "mysql2/promise";
import { fromDriver } from "../errors.ts";
import { MIGRATIONS } from "../migrations/index.ts";
import { sql } from "../sql.ts";
import type { BackupRecord, Row, Table } from "./records.ts";
import { RESTORE_MARKER, readTableNames } from "./restore-marker.ts";
import { repairView } from "./view.ts";

const STATEMENT_CHARACTERS = 1 << 20;

/** What stands in the way of a restore. */
export interface Target {
  /** Its tables that are GlassMQ's or in the backup. A restore drops them, and leaves any others alone. */
  tables: string[];
  /** An earlier restore was interrupted, so the tables are worth nothing. */
  unfinished: boolean;
  liveNodes: number;
}

export async function inspectTarget(connection: Connection, backupTables: string[], liveMs: number): Promise<Target> {
  const names = await readTableNames(connection);
  const steps = MIGRATIONS.flatMap((migration) => migration.steps);
  const ours = steps.flatMap((step) => /^CREATE TABLE IF NOT EXISTS (\w+)/.exec(String(step))?.[1] ?? []);
  const tables = names.filter((name) => ours.includes(name) || backupTables.includes(name));
  const unfinished = names.includes(RESTORE_MARKER);
  if (!tables.includes("nodes") || !tables.includes("glassmq_migrations")) return { tables, unfinished, liveNodes: 0 };
  const [live] = await connection.query<RowDataPacket[]>(
    sql`SELECT id FROM nodes WHERE seen_at > UNIX_TIMESTAMP(NOW(3)) * 1000 - ${liveMs}`.text,
  );
  return { tables, unfinished, liveNodes: live.length };
}

/** Replaces the target's tables with those of the backup. Its errors quote no value. */
export async function loadBackup(
  connection: Connection,
  target: Target,
  records: AsyncIterable<BackupRecord>,
): Promise<void> {
  const ask = async (statement: string): Promise<unknown> =>
    (await connection.query(statement).catch((error: unknown) => Promise.reject(fromDriver(error))))[0];
  await ask("SET SESSION sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO'), foreign_key_checks = 0");
  const collations = (await ask("SELECT collation_name AS name FROM information_schema.collations")) as {
    name: string;
  }[];
  await ask(`CREATE TABLE IF NOT EXISTS ${RESTORE_MARKER} (id INT PRIMARY KEY)`);
  for (const name of target.tables) await ask(`DROP TABLE ${escapeId(name, true)}`);

  let table: Table | undefined;
  let values = "";
  const flush = async (): Promise<void> => {
    if (table && values) await ask(`${insertInto(table)} VALUES ${values.slice(1)}`);
    values = "";
  };
  for await (const record of records) {
    if (Array.isArray(record)) {
      values += `,(${toValues(record, table)})`;
      if (values.length > STATEMENT_CHARACTERS) await flush();
    } else if ("table" in record) {
      await flush();
      table = record;
      await ask(withKnownCollations(record.create, collations));
    }
  }
  await flush();
  await repairView(ask);
  await ask(`DROP TABLE ${RESTORE_MARKER}`);
}

function insertInto({ table, columns }: Table): string {
  return `INSERT INTO ${escapeId(table, true)} (${columns.map(({ name }) => escapeId(name, true))})`;
}

function toValues(row: Row, table: Table | undefined): string {
  return row
    .map((value, index) => (table?.columns[index]?.binary ? sql`FROM_BASE64(${value})` : sql`${value}`).text)
    .join();
}

/** MySQL and MariaDB each have a default collation that the other lacks. The queue's own tables use neither. */
function withKnownCollations(create: string, known: { name: string }[]): string {
  return create.replace(/(?<=COLLATE[ =])utf8mb4_\w+/g, (collation) =>
    known.some(({ name }) => name === collation) ? collation : "utf8mb4_bin",
  );
}
