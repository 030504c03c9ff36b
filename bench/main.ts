import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import os from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { ROOT } from "../test/support/process.ts";
import { Bench, type Settings } from "./bench.ts";
import { features, nodes, unused } from "./scenarios/features.ts";
import { finding } from "./scenarios/finding.ts";
import { flood } from "./scenarios/flood.ts";
import { held } from "./scenarios/held.ts";
import { groups, idle } from "./scenarios/many.ts";
import { SIDE_BY_SIDE, sideBySide } from "./scenarios/side-by-side.ts";
import { soak } from "./scenarios/soak.ts";
import { dead, stored } from "./scenarios/stored.ts";
import { delay, scheduled, stuck } from "./scenarios/waiting.ts";
import { PEERS } from "./systems/peers.ts";

const ALONE: Record<string, (bench: Bench) => Promise<void>> = {
  features,
  unused,
  nodes,
  flood,
  groups,
  idle,
  delay,
  scheduled,
  stuck,
  dead,
  stored,
  finding,
  held,
  soak,
};
const SCENARIOS = [...SIDE_BY_SIDE, ...Object.keys(ALONE)];

function someOf(names: readonly string[]): (list: string) => string[] {
  return (list) => {
    if (list === "all" || list === "none") return list === "all" ? [...names] : [];
    const chosen = list.split(",").map((name) => name.trim());
    if (chosen.every((name) => names.includes(name))) return chosen;
    throw new InvalidArgumentError(`Give all, none, or some of: ${names.join(",")}`);
  };
}

function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

const settings = new Command("npm run bench --")
  .description("Measures GlassMQ and its peers on private servers, with durable commits. See docs/performance.md.")
  .option("--scenarios <list>", `all, or some of ${SCENARIOS.join(",")}`, someOf(SCENARIOS), SIDE_BY_SIDE)
  .option("--peers <list>", "all, none, or some", someOf(PEERS), [...PEERS])
  .option("--seconds <number>", "the length of a round", positive, 5)
  .option("--rounds <number>", "figures are medians over this many", positive, 5)
  .option("--scale <number>", "multiplies the numbers of stored, dead, scheduled and stuck messages", positive, 1)
  .option("--soak-minutes <number>", "the length of the soak", positive, 60)
  .option("--no-console", "do not serve the console, or keep a page of it open")
  .option("--profile <folder>", "write a CPU profile of each broker there")
  .option("--json <file>", "also write the report as JSON")
  .parse()
  .opts<Settings & { json?: string }>();

// Each private server registers its clean-up.
process.setMaxListeners(100);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

if (settings.console) execFileSync(process.execPath, ["scripts/prepare.mjs"], { cwd: ROOT, stdio: "inherit" });
const bench = new Bench(settings);
const { report } = bench;
const machine = `${os.availableParallelism()} cores (${os.cpus()[0]?.model}), ${Math.round(os.totalmem() / 2 ** 30)} GiB`;
report.notes.add(`${machine}, Node.js ${process.version}, load average ${os.loadavg()[0]?.toFixed(1)} at the start`);
report.notes.add(`${settings.rounds} × ${settings.seconds} s, at scale ${settings.scale}`);

const steps = Object.entries(ALONE).filter(([name]) => settings.scenarios.includes(name));
if (SIDE_BY_SIDE.some((name) => settings.scenarios.includes(name))) steps.unshift(["side by side", sideBySide]);
for (const [name, scenario] of steps) {
  await scenario(bench).catch((error: unknown) => {
    console.error(error);
    report.failures.push(`FAILED ${name}: ${error}`);
  });
}

if (settings.json) writeFileSync(settings.json, `${JSON.stringify(report, null, 2)}\n`);
process.stdout.write(`\n${report.toMarkdown()}\n`, () => process.exit(report.faultless ? 0 : 1));
