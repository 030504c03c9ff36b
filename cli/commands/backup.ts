import { Command } from "commander";
import { backUp } from "../../server/backup/back-up.ts";
import { addSettings, DATABASE_SETTINGS, readSettings } from "../../server/settings.ts";

export function backupCommand(): Command {
  return addSettings(new Command("backup"), DATABASE_SETTINGS)
    .description("Write the whole database to a file, while the broker runs or not. It needs no token.")
    .argument("<file>", "the file to write, such as queue.backup.gz")
    .option("--json", "print the result as JSON")
    .action(async (file: string, flags: Record<string, unknown>) => {
      const report = await backUp(readSettings(flags), file);
      const [rows, bytes] = [report.rows, report.bytes].map((count) => count.toLocaleString("en"));
      const line = `Wrote ${rows} rows of ${report.tables} tables to ${file} (${bytes} bytes).`;
      process.stdout.write(`${flags.json ? JSON.stringify({ file, ...report }) : line}\n`);
    });
}
