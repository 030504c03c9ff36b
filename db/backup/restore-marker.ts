import type { Connection, RowDataPacket } from "mysql2/promise";
import type { DatabaseHost } from "../hosts/address.ts";
import { visit } from "../hosts/visit.ts";

/** This table exists from the first step of a restore to its last, so that no node serves half of a backup. */
export const RESTORE_MARKER = "glassmq_restore_unfinished";

export async function readTableNames(connection: Connection): Promise<string[]> {
  const [rows] = await connection.query<RowDataPacket[]>(
    `SELECT table_name AS name FROM information_schema.tables
      WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY table_name`,
  );
  return rows.map(({ name }) => name);
}

export async function isRestoreUnfinished(host: DatabaseHost, database: string): Promise<boolean> {
  return (await visit(host, database, readTableNames)).includes(RESTORE_MARKER);
}
