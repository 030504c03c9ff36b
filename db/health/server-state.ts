import type { OpenTransaction, TableSize } from "../../contract/health.ts";
import type { Database } from "../database.ts";
import { DatabaseError } from "../errors.ts";
import type { NodeRow } from "../queue/nodes.ts";
import { nodes } from "../schema/queue.ts";
import { sql } from "../sql.ts";
import { VARIABLES } from "./durability.ts";

const PRIVILEGE_NEEDED = 1227;

type Named = { Variable_name: string; Value: string };

function nullIfDenied(error: unknown): null {
  if (error instanceof DatabaseError && error.errno === PRIVILEGE_NEEDED) return null;
  throw error;
}

export function readNodes(db: Database): Promise<NodeRow[]> {
  return db.orm.select().from(nodes).orderBy(nodes.startedAt);
}

/** None if GlassMQ has never started on this database. */
export async function readMigrationNames(db: Database): Promise<string[]> {
  if ((await db.query(sql`SHOW TABLES LIKE 'glassmq_migrations'`)).length === 0) return [];
  return (await db.query<{ name: string }>(sql`SELECT name FROM glassmq_migrations`)).map(({ name }) => name);
}

export async function readSettings(db: Database): Promise<Record<string, string>> {
  const rows = await db.query<Named>(sql`SHOW GLOBAL VARIABLES WHERE Variable_name IN (${VARIABLES})`);
  return Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value]));
}

/** InnoDB tells the start in the machine's zone, whatever the session's is. */
export function readTransactionsOlderThan(db: Database, ms: number): Promise<OpenTransaction[] | null> {
  const openMs = sql`TIMESTAMPDIFF(SECOND, CONVERT_TZ(t.trx_started, 'SYSTEM', '+00:00'), UTC_TIMESTAMP()) * 1000`;
  return db
    .query<OpenTransaction>(
      sql`SELECT t.trx_mysql_thread_id AS connectionId, p.user AS user, p.host AS host, ${openMs} AS openMs
        FROM information_schema.innodb_trx t LEFT JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
        WHERE ${openMs} >= ${ms} ORDER BY t.trx_started LIMIT 10`,
    )
    .catch(nullIfDenied);
}

/** MariaDB tells anyone, in a status variable that MySQL lacks. */
export async function readHistoryLength(db: Database): Promise<number | null> {
  const [status] = await db.query<Named>(sql`SHOW GLOBAL STATUS LIKE 'Innodb_history_list_length'`);
  if (status) return Number(status.Value);
  const metrics = await db
    .query<{ length: number }>(
      sql`SELECT count AS length FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'`,
    )
    .catch(nullIfDenied);
  return metrics?.[0]?.length ?? null;
}

export function readTableSizes(db: Database): Promise<TableSize[]> {
  return db.transaction((tx) => {
    // MySQL would answer from figures up to a day old. MariaDB skips the comment, and keeps none.
    tx.defer(sql`SET SESSION autocommit = @@autocommit /*!80003 , information_schema_stats_expiry = 60 */`);
    return tx.query<TableSize>(
      sql`SELECT table_name AS name, table_rows AS \`rows\`, data_length AS dataBytes, index_length AS indexBytes
        FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'
        ORDER BY data_length + index_length DESC, table_name`,
    );
  });
}
