// `npm test`: every check and every test, each run even if an earlier one failed, and then one count of them all.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { provideDatabaseProgram } from "../server/database/program.ts";
import { provideBrowser } from "./browser.ts";
import { closingLine, NO_TESTS, playwrightTally, stepTally, type Tally, vitestTally } from "./tally.ts";

const reports = mkdtempSync(path.join(os.tmpdir(), "glassmq-reports-"));
const vitestReport = path.join(reports, "vitest.json");
const playwrightReport = path.join(reports, "playwright.json");

const STEPS: Record<string, () => Promise<Tally>> = {
  lint: async () => stepTally(await succeeds("npm", ["run", "--silent", "lint"]), NO_TESTS),
  types: async () => stepTally(await succeeds("npm", ["run", "--silent", "types"]), NO_TESTS),
  build: async () => stepTally(await succeeds(process.execPath, ["scripts/prepare.mjs"]), NO_TESTS),
  async vitest(): Promise<Tally> {
    const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${vitestReport}`];
    return stepTally(await succeeds("vitest", ["run", ...reporters]), readTally(vitestReport, vitestTally));
  },
  async playwright(): Promise<Tally> {
    const env = { GLASSMQ_CHROMIUM: await provideBrowser(), PLAYWRIGHT_JSON_OUTPUT_FILE: playwrightReport };
    const succeeded = await succeeds("playwright", ["test", "--reporter=list,json"], env);
    return stepTally(succeeded, readTally(playwrightReport, playwrightTally));
  },
};

async function succeeds(command: string, args: string[], env: Record<string, string> = {}): Promise<boolean> {
  const [code] = await once(spawn(command, args, { stdio: "inherit", env: { ...process.env, ...env } }), "exit");
  return code === 0;
}

function readTally<Report>(file: string, count: (report: Report) => Tally): Tally {
  return existsSync(file) ? count(JSON.parse(readFileSync(file, "utf8"))) : stepTally(false, NO_TESTS);
}

function failure(error: Error): Tally {
  console.error(error.message);
  return stepTally(false, NO_TESTS);
}

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !Object.hasOwn(STEPS, name));
if (unknown !== undefined) {
  console.error(`"${unknown}" is not one of ${Object.keys(STEPS).join(", ")}. To run one file: npx vitest run FILE`);
  process.exit(2);
}

// Settings meant for a developer's own broker must not point the tests at it.
const TEST_SETTINGS = [
  "GLASSMQ_TEST_DATABASE_URL",
  "GLASSMQ_DATABASE_PROGRAM",
  "GLASSMQ_CHROMIUM",
  "GLASSMQ_TEST_LONG",
];
for (const name of Object.keys(process.env)) {
  if (name.startsWith("GLASSMQ_") && !TEST_SETTINGS.includes(name)) delete process.env[name];
}

const results: { name: string; tally: Tally; seconds: number }[] = [];
await provideDatabaseProgram(undefined, console.error).then(
  ({ flavour, version }) => console.log(`The tests start ${flavour} ${version}.`),
  failure,
);
for (const [name, step] of Object.entries(STEPS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  console.log(`\n== ${name}`);
  const started = performance.now();
  const tally = await step().catch(failure);
  results.push({ name, tally, seconds: Math.round((performance.now() - started) / 1000) });
}
rmSync(reports, { recursive: true, force: true });

console.log();
for (const { name, tally, seconds } of results) {
  console.log(`${tally.failed > 0 ? "FAIL" : "ok  "} ${name} (${seconds} s)`);
}
console.log(closingLine(results.map(({ tally }) => tally)));
process.exit(results.some(({ tally }) => tally.failed > 0) ? 1 : 0);
