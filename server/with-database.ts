import { existsSync } from "node:fs";
import path from "node:path";
import { isLocked, openDataFolder } from "./database/data-folder.ts";
import { privateDatabaseUrl, startPrivateDatabase } from "./database/private-database.ts";
import { createLog } from "./log.ts";
import type { Settings } from "./settings.ts";
import { StartupError } from "./startup-error.ts";

export function hasPrivateDatabase(dataDir: string): boolean {
  return existsSync(path.join(dataDir, "db"));
}

/** For commands that work on the database itself. A private database that no broker is running is started meanwhile. */
export async function withDatabase<Result>(
  settings: Settings,
  work: (databaseUrl: string) => Promise<Result>,
): Promise<Result> {
  if (settings.databaseUrl === undefined && !hasPrivateDatabase(settings.dataDir)) {
    throw new StartupError(
      `There is no database in ${path.resolve(settings.dataDir)}. Set GLASSMQ_DATA_DIR or GLASSMQ_DATABASE_URL as the broker has it.`,
    );
  }
  return withAnyDatabase(settings, work);
}

/** The same, but a private database is created if there is none. */
export async function withAnyDatabase<Result>(
  settings: Settings,
  work: (databaseUrl: string) => Promise<Result>,
): Promise<Result> {
  if (settings.databaseUrl !== undefined) return work(settings.databaseUrl);
  const folder = await openDataFolder(settings.dataDir);
  if (await isLocked(folder)) return work(privateDatabaseUrl(folder));
  const database = await startPrivateDatabase({ ...settings, log: createLog(settings.logLevel) });
  return work(database.url).finally(database.stop);
}
