import { stat } from "node:fs/promises";
import { dumpDatabase } from "../../db/backup/dump.ts";
import type { BackupRecord } from "../../db/backup/records.ts";
import { parseDatabaseUrl } from "../../db/hosts/address.ts";
import { visit } from "../../db/hosts/visit.ts";
import { explainDatabaseFault } from "../checks/connection-fault.ts";
import { findPrimary } from "../checks/survey-hosts.ts";
import type { Settings } from "../settings.ts";
import { withDatabase } from "../with-database.ts";
import { writeBackupFile } from "./backup-file.ts";

export interface BackupReport {
  tables: number;
  rows: number;
  bytes: number;
}

export function backUp(settings: Settings, file: string): Promise<BackupReport> {
  return withDatabase(settings, async (url) => {
    const { hosts, database } = parseDatabaseUrl(url);
    // A host that is named alone may be a replica, which spares the primary.
    const host = hosts.length === 1 ? hosts[0] : await findPrimary(hosts);
    const report = { tables: 0, rows: 0 };
    async function* counted(records: AsyncIterable<BackupRecord>): AsyncGenerator<BackupRecord> {
      for await (const record of records) {
        if (Array.isArray(record)) report.rows++;
        else if ("table" in record) report.tables++;
        yield record;
      }
    }
    await visit(host, database, (connection) => writeBackupFile(file, counted(dumpDatabase(connection)))).catch(
      (error: Error) => Promise.reject(explainDatabaseFault(host, error)),
    );
    return { ...report, bytes: (await stat(file)).size };
  });
}
