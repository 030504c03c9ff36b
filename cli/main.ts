#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { holdYoungGeneration } from "../server/young-generation.ts";
import { printable } from "./output.ts";

/** Only the command that was asked for is loaded, so that `glassmq publish` does not wait for the server's modules. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["serve", async () => (await import("./commands/serve.ts")).serveCommand()],
  ["demo", async () => (await import("./commands/demo.ts")).demoCommand()],
  ["doctor", async () => (await import("./commands/doctor.ts")).doctorCommand()],
  ["publish", async () => (await import("./commands/publish.ts")).publishCommand()],
  ["cancel", async () => (await import("./commands/by-key.ts")).cancelCommand()],
  ["reschedule", async () => (await import("./commands/by-key.ts")).rescheduleCommand()],
  ["schedule", async () => (await import("./commands/schedule.ts")).scheduleCommand()],
  ["consume", async () => (await import("./commands/consume.ts")).consumeCommand()],
  ["show", async () => (await import("./commands/show.ts")).showCommand()],
  ["topics", async () => (await import("./commands/topics.ts")).topicsCommand()],
  ["group", async () => (await import("./commands/group.ts")).groupCommand()],
  ["redrive", async () => (await import("./commands/redrive.ts")).redriveCommand()],
  ["export", async () => (await import("./commands/export.ts")).exportCommand()],
  ["import", async () => (await import("./commands/import.ts")).importCommand()],
  ["erase", async () => (await import("./commands/erase.ts")).eraseCommand()],
  ["config", async () => (await import("./commands/config.ts")).configCommand()],
  ["release", async () => (await import("./commands/release.ts")).releaseCommand()],
  ["relay", async () => (await import("./commands/relay.ts")).relayCommand()],
  ["backup", async () => (await import("./commands/backup.ts")).backupCommand()],
  ["restore", async () => (await import("./commands/restore.ts")).restoreCommand()],
  ["reset-password", async () => (await import("./commands/reset-password.ts")).resetPasswordCommand()],
]);

const program = new Command("glassmq")
  .description("A message queue that you can see into.")
  .version(manifest.version)
  .enablePositionalOptions();
const name = process.argv[2] ?? "";
if (name === "serve" || name === "demo") holdYoungGeneration();
const named = COMMANDS.get(name);
for (const load of named ? [named] : COMMANDS.values()) program.addCommand(await load());

// A reader such as `head` may leave early. That ends a command quietly, but never a server.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(error);
  else if (!["serve", "demo", "relay"].includes(name)) process.exit();
});

function fail(error: unknown): never {
  const { message = String(error), code: ownCode, cause } = error as NodeJS.ErrnoException;
  const code = ownCode ?? (cause as NodeJS.ErrnoException | undefined)?.code;
  const asJson = JSON.stringify({ error: { code, message } });
  process.stderr.write(`${process.argv.includes("--json") ? asJson : `glassmq: ${printable(message || `${code}`)}`}\n`);
  process.exit(1);
}

await program.parseAsync().catch(fail);
