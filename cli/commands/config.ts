import { readFile, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { Command } from "commander";
import { accessRoutes } from "../../contract/routes/access.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { applyChanges } from "../config/apply.ts";
import { Checker } from "../config/checker.ts";
import { findConflicts } from "../config/conflicts.ts";
import { describeChange, presentChange } from "../config/difference.ts";
import { exportText } from "../config/export.ts";
import { itemLabel } from "../config/items.ts";
import { type Change, planChanges, planRemovals, type Sides } from "../config/plan.ts";
import { mayManageRules, readBroker } from "../config/read-broker.ts";
import { readItems } from "../config/read-file.ts";
import { YamlFile } from "../config/yaml-file.ts";
import { counted, notice, print, report } from "../output.ts";

interface ApplyFlags extends BrokerFlags {
  dryRun?: boolean;
  prune?: boolean;
  force?: boolean;
}

const EXIT_DIFFERENT = 2;

export function configCommand(): Command {
  const exporting = brokerCommand("export")
    .description("Print topics, groups, schedules, exchanges, queues, bindings and alert rules as YAML.")
    .option("-o, --output <file>", "write to this file instead")
    .action(exportSettings);
  const applying = brokerCommand("apply")
    .description("Show how the broker differs from a file, and make it the same.")
    .argument("<file>", "YAML as export prints it, or - for standard input")
    .option("--dry-run", "change nothing, and exit with 2 if anything would change")
    .option("--prune", "also remove what the file lacks, unless it has a backlog")
    .option("--force", "with --prune: remove backlogs too")
    .action(applyFile);
  return new Command("config").description("Keep settings in a file.").addCommand(exporting).addCommand(applying);
}

async function exportSettings(flags: BrokerFlags & { output?: string }): Promise<void> {
  const api = new BrokerApi(flags);
  const me = await api.call(accessRoutes.getMe, {});
  const broker = await readBroker(api, me);
  const items = [...broker.values()];
  const temporary = items.filter(
    (item) => item.temporary && (item.kind === "group" || item.kind === "exchange"),
  ).length;
  if (temporary > 0)
    notice(`Left out as temporary: ${counted(temporary, "group or exchange", "groups or exchanges")}.`);
  if (!mayManageRules(me)) notice("Alert rules are left out, as they need an admin of all topics.");
  if (items.some(({ kind, settings }) => kind === "schedule" && !settings.message))
    notice("Schedules' messages are left out, as you may not see bodies.");
  const text = exportText(broker);
  const output = flags.json ? `${JSON.stringify(new YamlFile(Buffer.from(text)).content)}\n` : text;
  if (flags.output === undefined || flags.output === "-") process.stdout.write(output);
  else await writeFile(flags.output, output);
}

function noticePauses({ file, broker }: Sides): void {
  for (const [key, item] of file)
    if (broker.get(key)?.settings.paused && item.settings.paused == null)
      notice(`The ${itemLabel(item)} is paused, and stays so unless the file says "paused: false".`);
}

function summary(changes: readonly Change[], dryRun: boolean): string {
  const kept = changes.filter(({ action }) => action === "keep").length;
  const count = counted(changes.length - kept, "change");
  const made = changes.length === kept ? "Nothing to change." : dryRun ? `It would make ${count}.` : `Made ${count}.`;
  return kept > 0 ? `${made} Kept ${counted(kept, "backlog")}, which --force would remove too.` : made;
}

async function applyFile(path: string, flags: ApplyFlags): Promise<void> {
  const { dryRun = false, prune = false, force = false } = flags;
  if (force && !prune) throw new Error("--force goes with --prune.");
  const fileName = path === "-" ? "standard input" : path;
  const checker = new Checker(new YamlFile(await (path === "-" ? buffer(process.stdin) : readFile(path))));
  const file = readItems(checker);
  checker.finish(fileName);

  const api = new BrokerApi(flags);
  const me = await api.call(accessRoutes.getMe, {});
  const listed = new Set([...file.values()].map(({ topic }) => topic));
  const sides = { file, broker: await readBroker(api, me, prune ? undefined : listed) };
  const planned = planChanges(sides);
  for (const [at, message] of await findConflicts(api, me, sides, planned)) checker.refuse(at, message);
  checker.finish(fileName);
  const changes = [...planned, ...(prune ? await planRemovals(api, sides, force) : [])];

  noticePauses(sides);
  if (!flags.json && changes.length > 0) print(changes.map(describeChange).join("\n"));
  const removals = changes.filter(({ action }) => action === "remove");
  const { made, refused } = await applyChanges(api, dryRun ? [] : changes, force);
  for (const change of removals) if (change.action === "keep") notice(describeChange(change));
  if (refused) {
    const { change, error } = refused;
    const where = change.wanted ? `${fileName}, line ${checker.file.lineOf(change.wanted.path)}` : itemLabel(change);
    error.message = `${where}: ${error.message}\nStopped after ${counted(made, "change")}. It is safe to apply the file again.`;
    throw error;
  }
  report(flags, { dryRun, changes: changes.map(presentChange) }, summary(changes, dryRun));
  if (dryRun && changes.length > 0) process.exitCode = EXIT_DIFFERENT;
  else if (changes.some(({ action }) => action === "keep")) process.exitCode = 1;
}
