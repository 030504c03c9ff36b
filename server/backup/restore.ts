import { stat } from "node:fs/promises";
import { NODE_SILENCE_MS } from "../../broker/ground/presence.ts";
import { inspectTarget, loadBackup, type Target } from "../../db/backup/load.ts";
import { parseDatabaseUrl } from "../../db/hosts/address.ts";
import { createDatabase, hasDatabase } from "../../db/hosts/facts.ts";
import { visit } from "../../db/hosts/visit.ts";
import { findUnknownMigration } from "../../db/migrations/index.ts";
import { explainDatabaseFault } from "../checks/connection-fault.ts";
import { findPrimary } from "../checks/survey-hosts.ts";
import type { Settings } from "../settings.ts";
import { withAnyDatabase } from "../with-database.ts";
import { checkBackupFile, readBackupFile } from "./backup-file.ts";

export interface RestoreReport {
  database: string;
  takenAt: string;
  tables: number;
  rows: number;
}

/** The file is checked whole before the database is touched. With `replace`, the database may hold a queue already. */
export async function restore(settings: Settings, file: string, replace: boolean): Promise<RestoreReport> {
  // A missing file gets its message from the check.
  if ((await stat(file).catch(() => undefined))?.isFile() === false)
    throw new Error(`${file} is not a regular file. A restore reads its backup twice, so save it to a file first.`);
  const { takenAt, migrations, tables, rows } = await checkBackupFile(file);
  const unknown = findUnknownMigration(migrations);
  if (unknown) throw new Error(`A newer GlassMQ wrote ${file} (${unknown}). Restore it with that version.`);

  return withAnyDatabase(settings, async (url) => {
    const { hosts, database } = parseDatabaseUrl(url);
    const host = await findPrimary(hosts);
    try {
      if (!(await hasDatabase(host, database))) await createDatabase(host, database);
      await visit(host, database, async (connection) => {
        const target = await inspectTarget(connection, tables, NODE_SILENCE_MS);
        refuseIfInUse(database, target, replace);
        await loadBackup(connection, target, readBackupFile(file)).catch((error: Error) => {
          throw new Error(`The restore stopped halfway, and no node will start on it. Run it again. ${error.message}`);
        });
      });
    } catch (error) {
      throw explainDatabaseFault(host, error as Error);
    }
    return { database, takenAt, tables: tables.length, rows };
  });
}

function refuseIfInUse(database: string, { tables, unfinished, liveNodes }: Target, replace: boolean): void {
  if (tables.length > 0 && !unfinished && !tables.includes("glassmq_migrations")) {
    throw new Error(
      `The database ${database} is not GlassMQ's, and a restore would replace its tables ${tables.join(", ")}. Restore into another.`,
    );
  }
  if (liveNodes > 0) {
    throw new Error(
      `The database ${database} is in use by a node. Stop every node; one that was killed counts for ${NODE_SILENCE_MS / 1000} s more.`,
    );
  }
  if (tables.length > 0 && !unfinished && !replace) {
    throw new Error(
      `The database ${database} is not empty. Restore into another, or add --replace to delete the queue that it holds.`,
    );
  }
}
