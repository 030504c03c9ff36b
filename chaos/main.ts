import { Command, Option } from "commander";
import { z } from "zod";
import { runProgram } from "../server/programs.ts";
import { ROOT } from "../test/support/process.ts";
import type { ClusterDatabase } from "./cluster.ts";
import { judgeOverload, runOverload } from "./overload.ts";
import { type FaultOutcome, runFaults } from "./run-faults.ts";
import { GROUP, ONE_ADDRESS, PAIR, type Setup } from "./setups.ts";

const PARTS = [...[PAIR, ONE_ADDRESS, GROUP].flatMap(({ faults }) => Object.keys(faults)), "overload"];
const REFUSAL_MS = 1000;

const command = new Command("npm run chaos --")
  .description("Breaks a cluster on this machine in every way that it is meant to survive, then overloads a node.")
  .option("--seed <number>", "decides the order of faults, their victims and the messages", "1")
  .option("--rounds <number>", "how often each fault is inflicted", "2")
  .addOption(new Option("--only <parts...>", "these parts alone").choices(PARTS))
  .parse();
const parts: string[] = command.getOptionValue("only") ?? PARTS;

function wholeNumber(flag: string): number {
  const parsed = z.coerce.number().int().min(1).safeParse(command.getOptionValue(flag));
  return parsed.success ? parsed.data : command.error(`--${flag} must be a whole number from 1.`);
}

function printOutcome({ fault, longestGapMs, slowestRefusalMs }: FaultOutcome): void {
  const refusal = slowestRefusalMs === undefined ? "" : `, 503 in ${slowestRefusalMs} ms`;
  console.log(`  ${fault.padEnd(22)} longest gap in service ${String(longestGapMs).padStart(5)} ms${refusal}`);
}

async function faultsPart<Database extends ClusterDatabase>(setup: Setup<Database>): Promise<string[]> {
  const faults = Object.keys(setup.faults).filter((fault) => parts.includes(fault));
  if (faults.length === 0) return [];
  const plan = {
    seed: wholeNumber("seed"),
    rounds: wholeNumber("rounds"),
    faults,
    watchMs: 2000,
    onFault: printOutcome,
  };
  console.log(`Two nodes, ${setup.title}, seed ${plan.seed}`);
  const report = await runFaults(setup, plan);
  console.log(`  ${report.confirmed} messages confirmed, ${report.delivered} deliveries to two groups`);
  console.log(
    `  over AMQP, ${report.overAmqp.confirmed} confirmed and ${report.overAmqp.delivered} deliveries to two queues`,
  );
  return [
    ...report.violations.map(({ kind, detail }) => `${kind}: ${detail}`),
    ...report.errors,
    ...report.outcomes.flatMap(({ fault, longestGapMs, slowestRefusalMs = 0 }) => [
      ...(longestGapMs > setup.recoveryMs ? [`${fault}: service was away for ${longestGapMs} ms`] : []),
      ...(slowestRefusalMs > REFUSAL_MS ? [`${fault}: a 503 took ${slowestRefusalMs} ms`] : []),
    ]),
  ];
}

async function overloadPart(): Promise<string[]> {
  console.log("One node under overload");
  await runProgram(process.execPath, ["scripts/prepare.mjs"], { cwd: ROOT });
  const report = await runOverload({ seconds: 20, console: true });
  console.log(`  it takes ${report.capacity} messages a second, and was offered ${report.offered}`);
  for (const [kind, counts] of Object.entries(report.answers)) {
    const statuses = Object.entries(counts).map(([status, count]) => `${count} × ${status}`);
    console.log(`  ${kind.padEnd(22)} ${statuses.join(", ")}`);
  }
  console.log(`  slowest console answer ${report.slowestConsoleMs} ms, peak memory ${report.peakMemoryMb} MB`);
  return judgeOverload(report);
}

const failures = [
  ...(await faultsPart(PAIR)),
  ...(await faultsPart(ONE_ADDRESS)),
  ...(await faultsPart(GROUP)),
  ...(parts.includes("overload") ? await overloadPart() : []),
];
for (const failure of failures.slice(0, 20)) console.log(`FAILED ${failure}`);
console.log(failures.length === 0 ? "Every check held." : `${failures.length} checks failed.`);
process.exit(failures.length === 0 ? 0 : 1);
