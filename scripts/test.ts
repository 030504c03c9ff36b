// `npm test`: every check and every test, each run even if an earlier one failed, and then one count of them all.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { provideDatabaseProgram } from "../server/database/program.ts";
import { provideBrowser } from "./browser.ts";
import { closingLine, NO_TESTS, playwrightCounts, stepCounts, type TestCounts, vitestCounts } from "./test-counts.ts";

const reports = mkdtempSync(path.join(os.tmpdir(), "glassmq-reports-"));
const vitestReport = path.join(reports, "vitest.json");
const playwrightReport = path.join(reports, "playwright.json");

const STEPS: Record<string, () => Promise<TestCounts>> = {
  lint: async () => stepCounts(await succeeds("npm", ["run", "--silent", "lint"]), NO_TESTS),
  imports: async () => stepCounts(await succeeds("npm", ["run", "--silent", "imports"]), NO_TESTS),
  types: async () => stepCounts(await succeeds("npm", ["run", "--silent", "types"]), NO_TESTS),
  build: async () => stepCounts(await succeeds(process.execPath, ["scripts/prepare.mjs"]), NO_TESTS),
  async vitest(): Promise<TestCounts> {
    const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${vitestReport}`];
    return stepCounts(await succeeds("vitest", ["run", ...reporters]), readCounts(vitestReport, vitestCounts));
  },
  async playwright(): Promise<TestCounts> {
    const env = { GLASSMQ_CHROMIUM: await provideBrowser(), PLAYWRIGHT_JSON_OUTPUT_FILE: playwrightReport };
    const succeeded = await succeeds("playwright", ["test", "--reporter=list,json"], env);
    return stepCounts(succeeded, readCounts(playwrightReport, playwrightCounts));
  },
};

async function succeeds(command: string, args: string[], env: Record<string, string> = {}): Promise<boolean> {
  const [code] = await once(spawn(command, args, { stdio: "inherit", env: { ...process.env, ...env } }), "exit");
  return code === 0;
}

function readCounts<Report>(file: string, count: (report: Report) => TestCounts): TestCounts {
  return existsSync(file) ? count(JSON.parse(readFileSync(file, "utf8"))) : stepCounts(false, NO_TESTS);
}

function failure(error: Error): TestCounts {
  console.error(error.message);
  return stepCounts(false, NO_TESTS);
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

const results: { name: string; counts: TestCounts; seconds: number }[] = [];
await provideDatabaseProgram(undefined, console.error).then(
  ({ flavour, version }) => console.log(`The tests start ${flavour} ${version}.`),
  failure,
);
for (const [name, step] of Object.entries(STEPS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  console.log(`\n== ${name}`);
  const started = performance.now();
  const counts = await step().catch(failure);
  results.push({ name, counts, seconds: Math.round((performance.now() - started) / 1000) });
}
rmSync(reports, { recursive: true, force: true });

console.log();
for (const { name, counts, seconds } of results) {
  console.log(`${counts.failed > 0 ? "FAIL" : "ok  "} ${name} (${seconds} s)`);
  for (const text of counts.failures.slice(0, 5)) console.log(`  ${text}`);
}
console.log(closingLine(results.map(({ counts }) => counts)));
process.exit(results.some(({ counts }) => counts.failed > 0) ? 1 : 0);
