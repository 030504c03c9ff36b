import { Command } from "commander";
import { diagnose } from "../../server/diagnose.ts";
import { addSettings, readSettings } from "../../server/settings.ts";
import { printable } from "../output.ts";

export function doctorCommand(): Command {
  return addSettings(new Command("doctor"))
    .description("Check the settings, the port, the database and the counts, and say how to cure what is wrong.")
    .option("--repair", "correct counts that differ from the rows; traffic may go on")
    .option("--json", "print the findings as JSON")
    .action(async (flags: Record<string, unknown>) => {
      const findings = await diagnose(readSettings(flags), flags.repair === true);
      const ok = findings.every(({ level }) => level !== "failure");
      const lines = findings.map(({ level, text }) => `${level.padEnd(8)} ${printable(text)}`);
      process.stdout.write(`${flags.json ? JSON.stringify({ ok, findings }) : lines.join("\n")}\n`);
      if (!ok) process.exitCode = 1;
    });
}
