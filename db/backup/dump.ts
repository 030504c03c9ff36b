import type { Readable } from "node:stream";
import type { Connection as Driver } from "mysql2";
import { type Connection, escapeId, type RowDataPacket } from "mysql2/promise";
import type { BackupRecord, Row, Table } from "./records.ts";
import { RESTORE_MARKER, readTableNames } from "./restore-marker.ts";

/** Their rows describe the nodes that are running, which a restored database does not have. */
const WITHOUT_ROWS = ["nodes", "node_troubles", "server_checks"];
/** Rows read ahead of the writer. One may hold a body of 4 MiB. */
const READ_AHEAD = 32;

/** Every table of the connection's database as it was at one moment. It locks no row, so traffic goes on. */
export async function* dumpDatabase(connection: Connection): AsyncGenerator<BackupRecord> {
  await connection.query(`SET SESSION sql_quote_show_create = 1; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
    START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY`);
  const takenAt = new Date().toISOString();
  const names = await readTableNames(connection);
  if (names.includes(RESTORE_MARKER)) throw new Error("A restore into this database has not finished.");
  if (!names.includes("glassmq_migrations")) {
    throw new Error(
      "This database is not GlassMQ's. Set GLASSMQ_DATABASE_URL or GLASSMQ_DATA_DIR as the broker has it.",
    );
  }
  const [applied] = await connection.query<RowDataPacket[]>("SELECT name FROM glassmq_migrations ORDER BY name");
  yield { format: "glassmq-backup", version: 1, takenAt, migrations: applied.map(({ name }) => name) };

  let rows = 0;
  for (const name of names) {
    const table = await describeTable(connection, name);
    yield table;
    if (WITHOUT_ROWS.includes(name)) continue;
    for await (const row of readRows(connection, table)) {
      rows++;
      yield row;
    }
  }
  await connection.query("COMMIT");
  yield { rows };
}

async function describeTable(connection: Connection, table: string): Promise<Table> {
  const [[shown]] = await connection.query<RowDataPacket[]>(`SHOW CREATE TABLE ${escapeId(table, true)}`);
  const [columns] = await connection.query<RowDataPacket[]>(`SHOW COLUMNS FROM ${escapeId(table, true)}`);
  return {
    table,
    create: shown?.["Create Table"],
    columns: columns
      .filter(({ Extra }) => !/(VIRTUAL|STORED) GENERATED/.test(Extra))
      .map(({ Field, Type }) => ({ name: Field, binary: /^(\w*blob|\w*binary|bit)\b/.test(Type) })),
  };
}

async function* readRows(connection: Connection, { table, columns }: Table): AsyncGenerator<Row> {
  const driver = (connection as unknown as { connection: Driver }).connection;
  const sql = `SELECT ${columns.map(({ name }) => escapeId(name, true))} FROM ${escapeId(table, true)}`;
  const rows: Readable = driver
    .query({ sql, rowsAsArray: true, typeCast: false })
    .stream({ highWaterMark: READ_AHEAD });
  // The driver tells the connection that it is lost, and not the stream, which would wait for ever.
  const fail = (error: Error): void => void rows.destroy(error);
  driver.on("error", fail);
  try {
    for await (const values of rows as AsyncIterable<(Buffer | null)[]>) {
      yield values.map((value, index) => value?.toString(columns[index]?.binary ? "base64" : "utf8") ?? null);
    }
  } finally {
    driver.off("error", fail);
  }
}
