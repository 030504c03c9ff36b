import type { Database } from "./database.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import type { Step } from "./migrations/migration.ts";
import { Session } from "./session.ts";
import { sql, trusted } from "./sql.ts";

/** The database cannot be used as it is. The message is one line with its cure. */
export class SchemaError extends Error {
  override readonly name = "SchemaError";
}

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

async function apply(session: Session, step: Step): Promise<void> {
  if (typeof step === "string") await session.run(trusted(step));
  else if ((await session.query(trusted(step.unless))).length === 0) await session.run(trusted(step.run));
}

async function applyMissing(session: Session): Promise<void> {
  await refuseForeignTables(session);
  await session.run(sql`CREATE TABLE IF NOT EXISTS glassmq_migrations (name VARCHAR(64) PRIMARY KEY) ENGINE=InnoDB`);
  const applied = (await session.query<{ name: string }>(sql`SELECT name FROM glassmq_migrations`)).map(
    ({ name }) => name,
  );
  const unknown = applied.find((name) => !MIGRATIONS.some((migration) => migration.name === name));
  if (unknown) throw new SchemaError(`A newer GlassMQ has migrated this database (${unknown}). Upgrade this node.`);
  for (const { name, steps } of MIGRATIONS) {
    if (applied.includes(name)) continue;
    for (const step of steps) await apply(session, step);
    await session.run(sql`INSERT INTO glassmq_migrations VALUES (${name})`);
  }
}

/** Brings the schema up to date. Nodes that start together take turns. */
export async function migrate(db: Database): Promise<void> {
  await db.borrow(async (connection) => {
    const session = new Session(connection);
    for (let held = false; !held; ) {
      const [row] = await session.query<{ held: number | null }>(sql`SELECT GET_LOCK(${LOCK}, 1) AS held`);
      held = row?.held === 1;
    }
    try {
      await applyMissing(session);
    } finally {
      await new Session(connection).query(sql`SELECT RELEASE_LOCK(${LOCK})`);
    }
  });
}
