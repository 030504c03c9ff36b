import type { Ask } from "../hosts/role.ts";
import { MIGRATIONS } from "../migrations/index.ts";

/**
 * Creates the view `deliveries` if it is missing, or does not read this database. A dump does not carry it well: only
 * a superuser may load a view that another account defined, and MariaDB writes the database's name into it.
 */
export async function repairView(ask: Ask): Promise<void> {
  const sound = (await ask(`SELECT 1 FROM information_schema.views WHERE table_schema = DATABASE()
    AND table_name = 'deliveries' AND LOCATE(CONCAT('\`', DATABASE(), '\`.\`messages\`'), view_definition) > 0`)) as unknown[];
  if (sound.length > 0) return;
  const applied = (await ask("SELECT name FROM glassmq_migrations")) as { name: string }[];
  const definition = MIGRATIONS.filter((migration) => applied.some(({ name }) => name === migration.name))
    .flatMap(({ steps }) => steps)
    .findLast((step) => /^CREATE OR REPLACE [A-Z ]*VIEW deliveries\b/.test(String(step)));
  if (typeof definition !== "string") throw new Error("No migration defines the view deliveries");
  await ask(definition);
}
