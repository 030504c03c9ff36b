import mysql, { type RowDataPacket } from "mysql2/promise";
import { fromDriver } from "../errors.ts";
import { VARIABLES } from "../health/durability.ts";
import type { DatabaseHost } from "./address.ts";
import { type Ask, type Role, readGrouping, readRole } from "./role.ts";
import { visit } from "./visit.ts";

/** What start-up needs to know about one database server. */
export interface ServerFacts {
  /** Server variables by name. One that this server does not have is absent. */
  variables: Partial<Record<string, string>>;
  /** How far this machine's clock is ahead of the server's. */
  clockSkewMs: number;
  role: Role;
}

const TIMEOUT_MS = 5000;
const ER_BAD_DB_ERROR = 1049;

export function readServerFacts(host: DatabaseHost): Promise<ServerFacts> {
  return visit(host, undefined, async (connection) => {
    const [rows] = await connection.query<RowDataPacket[]>(
      { sql: "SHOW GLOBAL VARIABLES WHERE Variable_name IN (?)", timeout: TIMEOUT_MS },
      [VARIABLES],
    );
    const ask: Ask = (sql) =>
      connection.query({ sql, timeout: TIMEOUT_MS }).then(
        ([answer]) => answer,
        (error: unknown) => Promise.reject(fromDriver(error)),
      );
    const role = await readRole(ask, await readGrouping(ask));
    const [[clock]] = await connection.query<RowDataPacket[]>({
      sql: "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000 AS now",
      timeout: TIMEOUT_MS,
    });
    return {
      variables: Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value])),
      clockSkewMs: Date.now() - Number(clock?.now),
      role,
    };
  });
}

/** Asks by opening it, as an account with rights on this one database may not be able to list or create any. */
export async function hasDatabase(host: DatabaseHost, database: string): Promise<boolean> {
  try {
    return await visit(host, database, async () => true);
  } catch (error) {
    if ((error as { errno?: number }).errno === ER_BAD_DB_ERROR) return false;
    throw error;
  }
}

export async function createDatabase(host: DatabaseHost, database: string): Promise<void> {
  await visit(host, undefined, (connection) =>
    connection.query(`CREATE DATABASE IF NOT EXISTS ${mysql.escapeId(database, true)} CHARACTER SET utf8mb4`),
  );
}
