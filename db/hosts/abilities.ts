import { randomInt } from "node:crypto";
import type { Connection, ResultSetHeader, RowDataPacket } from "mysql2/promise";
import { SECOND_MS } from "../../contract/limits.ts";
import { forShare, wanted } from "../sql.ts";
import type { DatabaseHost } from "./address.ts";
import { LOCK_WAIT_SECONDS } from "./session-settings.ts";
import { visit } from "./visit.ts";

/** Two connections, and a table that has three committed rows for them alone. */
interface Trial {
  first: Connection;
  second: Connection;
  table: string;
  ids: number[];
  /** What the INSERT of those rows said that its first id was. */
  insertId: number;
}

const TIMEOUT_MS = 30_000;

async function idsOf(connection: Connection, sql: string): Promise<string> {
  const [rows] = await connection.query<RowDataPacket[]>({ sql, timeout: TIMEOUT_MS });
  return rows.map(({ id }) => id).join();
}

async function lockFirstRow({ first, second, table, ids }: Trial): Promise<void> {
  await first.query(`BEGIN; SELECT id FROM ${table} WHERE id = ${ids[0]} FOR UPDATE`);
  await second.query("BEGIN");
}

/** Each is named so that it follows "it lacks". A server may accept the syntax and ignore it, so results are checked. */
const ABILITIES: Record<string, (trial: Trial) => Promise<boolean>> = {
  "consecutive ids within one INSERT": async ({ ids, insertId }) => ids.every((id, index) => id === insertId + index),

  async JSON_TABLE({ first }) {
    return (await idsOf(first, `SELECT id FROM ${wanted(["id"], [[7], [9]]).text} ORDER BY id`)) === "7,9";
  },

  async "SKIP LOCKED"(trial) {
    const { second, table, ids } = trial;
    await lockFirstRow(trial);
    const claim = `SELECT id FROM ${table} WHERE id IN (${ids}) ORDER BY id FOR UPDATE SKIP LOCKED`;
    return (await idsOf(second, claim)) === ids.slice(1).join();
  },

  async NOWAIT(trial) {
    await lockFirstRow(trial);
    const begunAt = performance.now();
    const errno = await idsOf(
      trial.second,
      `SELECT id FROM ${trial.table} WHERE id = ${trial.ids[0]} FOR UPDATE NOWAIT`,
    ).then(
      () => undefined,
      (error: { errno?: number }) => error.errno,
    );
    // MariaDB gives the same error as after a wait, so only the time tells.
    return errno === 3572 || (errno === 1205 && performance.now() - begunAt < LOCK_WAIT_SECONDS * SECOND_MS);
  },

  async "shared row locks"({ first, second, table, ids }) {
    const share = `SELECT id FROM ${table} WHERE id = ${ids[0]} ${forShare("NOWAIT").text}`;
    await first.query(`BEGIN; ${share}`);
    return (await idsOf(second, share)) === String(ids[0]);
  },

  async "subqueries that take no lock in a locking read"(trial) {
    const { second, table, ids } = trial;
    await lockFirstRow(trial);
    const locked = `SELECT id FROM ${table} WHERE id = ${ids[0]}`;
    return (
      (await idsOf(second, `SELECT (${locked}) AS id FROM ${table} WHERE id = ${ids[1]} FOR UPDATE`)) === String(ids[0])
    );
  },

  async "READ COMMITTED transactions"({ first, second, table, ids }) {
    const read = (): Promise<string> => idsOf(second, `SELECT id FROM ${table} WHERE id = ${ids[2]}`);
    await first.query(`BEGIN; DELETE FROM ${table} WHERE id = ${ids[2]}`);
    await second.query("BEGIN");
    const beforeCommit = await read();
    await first.query("COMMIT");
    return beforeCommit !== "" && (await read()) === "";
  },

  async GET_LOCK({ first, second, insertId }) {
    const take = `SELECT GET_LOCK('glassmq-check-${insertId}-${randomInt(2 ** 40)}', 0) AS id`;
    return (await idsOf(first, take)) === "1" && (await idsOf(second, take)) === "0";
  },
};

/** Tries what the queue's SQL needs of a server, and names what does not work. It leaves nothing behind. */
export function findLackingAbilities(host: DatabaseHost, database: string): Promise<string[]> {
  return visit(host, database, (first) =>
    visit(host, database, (second) => withTable(first, (table, run) => tryAll(first, second, table, run))),
  );
}

/** A migrated database has a table for this, since one that comes and goes would break a dump that is running. */
async function withTable(
  connection: Connection,
  work: (table: string, run: number) => Promise<string[]>,
): Promise<string[]> {
  const run = randomInt(2 ** 40);
  const [found] = await connection.query<RowDataPacket[]>("SHOW TABLES LIKE 'server\\_checks'");
  const table = found.length > 0 ? "server_checks" : `glassmq_check_${run}`;
  if (found.length === 0) {
    const sql = `CREATE TABLE ${table} (id BIGINT AUTO_INCREMENT PRIMARY KEY, run BIGINT NOT NULL) ENGINE=InnoDB`;
    await connection.query({ sql, timeout: TIMEOUT_MS });
  }
  try {
    return await work(table, run);
  } finally {
    if (found.length === 0) await connection.query(`DROP TABLE ${table}`);
  }
}

async function tryAll(first: Connection, second: Connection, table: string, run: number): Promise<string[]> {
  const sql = `INSERT INTO ${table} (run) VALUES (${run}), (${run}), (${run})`;
  const [{ insertId }] = await first.query<ResultSetHeader>({ sql, timeout: TIMEOUT_MS });
  const ids = (await idsOf(first, `SELECT id FROM ${table} WHERE run = ${run} ORDER BY id`)).split(",").map(Number);
  const lacking: string[] = [];
  for (const [name, works] of Object.entries(ABILITIES)) {
    if (!(await works({ first, second, table, ids, insertId }).catch(falseIfRefused))) lacking.push(name);
    await Promise.all([first.query("ROLLBACK"), second.query("ROLLBACK")]);
  }
  // One by one, since a list of ids may turn into a scan that waits for the rows of another node's trial.
  await first.query(`BEGIN; ${ids.map((id) => `DELETE FROM ${table} WHERE id = ${id};`).join("")} COMMIT`);
  return lacking;
}

/** A lost connection says nothing about the server's abilities. */
function falseIfRefused(error: { sqlState?: string; fatal?: boolean }): false {
  if (error.sqlState === undefined || error.fatal) throw error;
  return false;
}
