import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Connection } from "./connections.ts";
import type { Database } from "./database.ts";
import { isConflict } from "./errors.ts";
import { findUnknownMigration, MIGRATIONS } from "./migrations/index.ts";
import type { Step } from "./migrations/migration.ts";
import { Session } from "./session.ts";
import { sql, trusted } from "./sql.ts";

/** The database cannot be used as it is. The message is one line with its cure. */
class SchemaError extends Error {
  override readonly name = "SchemaError";
}

const PAUSE_FOR_TRAFFIC_MS = 2000;

// A lock's name is server-wide and at most 64 characters long.
const LOCK = sql`CONCAT('glassmq-migrate-', CRC32(DATABASE()))`;

async function refuseForeignTables(session: Session): Promise<void> {
  const ours = MIGRATIONS.flatMap(({ steps }) =>
    steps.flatMap((step) => /^CREATE .*?(?:EXISTS|VIEW) (\w+)/.exec(String(step))?.[1] ?? []),
  );
  const rows = await session.query<{ name: string }>(
    sql`SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()`,
  );
  if (rows.some(({ name }) => name === "glassmq_migrations")) return;
  const taken = rows.find(({ name }) => ours.includes(name));
  if (taken) {
    throw new SchemaError(
      `The database already has a table "${taken.name}" that is not GlassMQ's. Give GlassMQ a database of its own.`,
    );
  }
}

/**
 * An ALTER waits for every open transaction that has used its table, and all new statements on the table wait behind it.
 * So it waits only briefly, and lets other nodes' traffic through before it tries again.
 */
async function applyStep(connection: Connection, step: Step, log?: Logger): Promise<void> {
  const { run, unless } = typeof step === "string" ? { run: step, unless: undefined } : step;
  for (let attempt = 0; ; attempt++) {
    const session = new Session(connection);
    try {
      if (unless === undefined || (await session.query(trusted(unless))).length === 0) await session.run(trusted(run));
      return;
    } catch (error) {
      if (!isConflict(error)) throw error;
      if (attempt % 10 === 0) log?.warn("the upgrade waits for an open transaction in another session to end");
      await sleep(PAUSE_FOR_TRAFFIC_MS);
    }
  }
}

async function applyMissing(connection: Connection, log?: Logger): Promise<void> {
  const session = new Session(connection);
  await refuseForeignTables(session);
  await session.run(sql`CREATE TABLE IF NOT EXISTS glassmq_migrations (name VARCHAR(64) PRIMARY KEY) ENGINE=InnoDB`);
  const applied = (await session.query<{ name: string }>(sql`SELECT name FROM glassmq_migrations`)).map(
    ({ name }) => name,
  );
  const unknown = findUnknownMigration(applied);
  if (unknown) throw new SchemaError(`A newer GlassMQ has migrated this database (${unknown}). Upgrade this node.`);
  for (const { name, steps } of MIGRATIONS) {
    if (applied.includes(name)) continue;
    for (const step of steps) await applyStep(connection, step, log);
    await session.run(sql`INSERT INTO glassmq_migrations VALUES (${name})`);
  }
}

/** Brings the schema up to date. Nodes that start together do so one after another. */
export async function migrate(db: Database, log?: Logger): Promise<void> {
  await db.borrow(async (connection) => {
    const session = new Session(connection);
    for (let held = false; !held; ) {
      const [row] = await session.query<{ held: number | null }>(sql`SELECT GET_LOCK(${LOCK}, 1) AS held`);
      held = row?.held === 1;
    }
    try {
      await session.run(sql`SET @usual_lock_wait = @@lock_wait_timeout, SESSION lock_wait_timeout = 1`);
      await applyMissing(connection, log);
    } finally {
      await new Session(connection).query(sql`SELECT RELEASE_LOCK(${LOCK})`);
      await new Session(connection).run(sql`SET SESSION lock_wait_timeout = @usual_lock_wait`);
    }
  });
}
