import mysql from "mysql2/promise";
import { onTestFinished } from "vitest";

/** A second session on a test's database, as a DBA's shell is. Its transaction is open until the test ends it. */
export async function otherSession(databaseUrl: string) {
  const connection = await mysql.createConnection(databaseUrl);
  onTestFinished(() => connection.destroy());
  await connection.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  await connection.query("BEGIN");
  const query = async (statement: string, ...values: unknown[]) =>
    (await connection.query(statement, values))[0] as any[];
  return {
    query,
    rollback: () => query("ROLLBACK"),
    /** Resolves once a transaction in this database waits for a lock. The server's list is up to 100 ms old. */
    async untilSomeoneWaits() {
      const waiting = `SELECT 1 FROM information_schema.innodb_trx t JOIN information_schema.processlist p
        ON p.id = t.trx_mysql_thread_id WHERE t.trx_state = 'LOCK WAIT' AND p.db = DATABASE()`;
      do await query("DO SLEEP(0.12)");
      while ((await query(waiting)).length === 0);
    },
  };
}
