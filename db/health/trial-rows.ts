import { randomInt } from "node:crypto";
import { escapeId } from "mysql2";
import type { Connection } from "../connections.ts";
import { type SqlValue, sql, trusted } from "../sql.ts";

interface Column {
  Field: string;
  Type: string;
  Null: "YES" | "NO";
}

/** More than two InnoDB pages, so the table has to grow. A full file may still have room for a row in some page. */
const TRIAL_BYTES = 40_000;
/** Short enough to be stored in the row itself. */
const PADDING = "x".repeat(2000);
const SMALLEST_ROW_BYTES = 30;

/** Fails if the table cannot grow. Nothing stays, and no id is used up. */
export async function tryGrowing(connection: Connection, table: string): Promise<void> {
  const columns = await requiredColumns(connection, table);
  const rowBytes = SMALLEST_ROW_BYTES + columns.filter(isLong).length * PADDING.length;
  // No real row has negative keys. They differ from trial to trial, so that nodes do not wait for each other.
  const first = -randomInt(TRIAL_BYTES, 2 ** 31);
  const rows = Array.from({ length: Math.ceil(TRIAL_BYTES / rowBytes) }, (_, index) =>
    columns.map((column) => filler(column, first + index)),
  );
  await insertAndRollBack(connection, table, columns, rows);
}

/**
 * Makes the table's next id higher than `id`, unless it is already. A rollback does not lower the counter.
 * `ALTER TABLE … AUTO_INCREMENT` would wait for every open transaction, a backup's too, and block all others meanwhile.
 */
export async function passId(connection: Connection, table: string, id: number): Promise<void> {
  const columns = await requiredColumns(connection, table);
  const key = -randomInt(1, 2 ** 31);
  const row = columns.map((column) => (column.Field === "id" ? id : filler(column, key)));
  await insertAndRollBack(connection, table, columns, [row]);
}

async function requiredColumns(connection: Connection, table: string): Promise<Column[]> {
  const [rows] = await connection.send({ sql: `SHOW COLUMNS FROM ${escapeId(table, true)}` });
  return (rows as Column[]).filter((column) => column.Null === "NO");
}

function isLong({ Type }: Column): boolean {
  return /blob|text/.test(Type);
}

/** A value of the column's type. 1 is also the first member of an ENUM. */
function filler(column: Column, key: number): SqlValue {
  if (isLong(column)) return PADDING;
  if (/^(big)?int/.test(column.Type)) return key;
  return /^var/.test(column.Type) ? (-key).toString(36) : 1;
}

/** In one round trip, so that a node that freezes holds no lock. */
async function insertAndRollBack(
  connection: Connection,
  table: string,
  columns: Column[],
  rows: SqlValue[][],
): Promise<void> {
  const names = columns.map(({ Field }) => escapeId(Field, true)).join();
  const insert = sql`INSERT INTO ${trusted(`${escapeId(table, true)} (${names})`)} VALUES ${rows}`;
  try {
    await connection.send({ sql: `BEGIN;${insert.text};ROLLBACK` });
  } catch (error) {
    await connection.send({ sql: "ROLLBACK" }).catch(() => connection.destroy());
    throw error;
  }
}
