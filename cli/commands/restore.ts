import { Command } from "commander";
import { restore } from "../../server/backup/restore.ts";
import { addSettings, DATABASE_SETTINGS, readSettings } from "../../server/settings.ts";

export function restoreCommand(): Command {
  return addSettings(new Command("restore"), DATABASE_SETTINGS)
    .description("Load a backup into an empty database of any name, or into a new data folder. It needs no token.")
    .argument("<file>", "a file that glassmq backup wrote")
    .option("--replace", "first delete the queue that the database holds")
    .option("--json", "print the result as JSON")
    .action(async (file: string, flags: Record<string, unknown>) => {
      const report = await restore(readSettings(flags), file, flags.replace === true);
      const { rows, tables, database, takenAt } = report;
      const line = `Restored ${rows.toLocaleString("en")} rows of ${tables} tables into ${database}, as they were at ${takenAt}. Start the nodes now.`;
      process.stdout.write(`${flags.json ? JSON.stringify(report) : line}\n`);
    });
}
