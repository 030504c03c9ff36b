import mysql, { type Connection } from "mysql2/promise";
import type { DatabaseHost } from "./address.ts";
import { SESSION_SETTINGS, silenceLimit } from "./session-settings.ts";

const CONNECT_MS = 5000;
const SILENCE_LIMIT_S = 3600;

/**
 * Opens a connection of its own for `work`, with the pool's session settings: for start-up and for commands, which
 * need no failover. Errors are the driver's own.
 */
export async function visit<Result>(
  host: DatabaseHost,
  database: string | undefined,
  work: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const connection = await mysql.createConnection({
    ...host.options,
    database,
    connectTimeout: CONNECT_MS,
    charset: "utf8mb4_bin",
    multipleStatements: true,
  });
  // An error between statements fails the next one. Without a listener it would end the process.
  connection.on("error", () => {});
  try {
    await connection.query({ sql: `${SESSION_SETTINGS};${silenceLimit(SILENCE_LIMIT_S)}`, timeout: CONNECT_MS });
    const result = await work(connection);
    await connection.end();
    return result;
  } finally {
    connection.destroy();
  }
}
