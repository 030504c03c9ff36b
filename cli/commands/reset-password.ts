import { text } from "node:stream/consumers";
import { Command } from "commander";
import { resetLostPassword } from "../../server/reset-password.ts";
import { addSettings, DATABASE_SETTINGS, readSettings } from "../../server/settings.ts";

export function resetPasswordCommand(): Command {
  return addSettings(new Command("reset-password"), DATABASE_SETTINGS)
    .description("Give a console user a new password, and print it. It works on the database, so it needs no token.")
    .argument("[user]", "whose password", "admin")
    .option("--stdin", "read the new password from standard input instead of generating one")
    .action(async (user: string, flags: Record<string, unknown>) => {
      const chosen = flags.stdin ? (await text(process.stdin)).replace(/\r?\n$/, "") : undefined;
      const password = await resetLostPassword(readSettings(flags), user, chosen);
      process.stdout.write(chosen === undefined ? `${password}\n` : "");
      process.stderr.write(`${user} has a new password, and is signed out everywhere.\n`);
    });
}
