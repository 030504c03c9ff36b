import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ensureDataFiles } from "../../server/database/data-files.ts";
import { provideDatabaseProgram } from "../../server/database/program.ts";
import { cliPath, startBrokerProcess } from "../support/process.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

test("the database's files are created by a program whose path has a space", async () => {
  const folder = scratchFolder();
  const program = await provideDatabaseProgram(undefined, () => {});
  const baseDir = path.join(folder, "my programs");
  symlinkSync(program.baseDir, baseDir);
  const file = path.join(baseDir, path.relative(program.baseDir, program.file));
  await ensureDataFiles({ ...program, file, baseDir }, path.join(folder, "db"));
  expect(readdirSync(folder).sort()).toEqual(["db", "my programs"]);
  expect(readdirSync(path.join(folder, "db"))).toContain("mysql");
}, 60_000);

test.each([
  ["finishes", ""],
  ["is interrupted too", 'process.kill(process.pid, "SIGINT");'],
  ["reports the interruption as a failure", "process.exit(1);"],
])("an interrupted install ends only after its installer, which %s", async (_, ending) => {
  const done = path.join(scratchFolder(), "done");
  const installer = `process.kill(process.ppid, "SIGINT");
    setTimeout(() => { fs.writeFileSync(process.argv[1], ""); ${ending} }, 300)`;
  const start = `const { run } = await import("./scripts/provide.mjs");
    await run(process.execPath, ["-e", ...process.argv.slice(1)], "It failed.");`;
  const [code] = await once(spawn(process.execPath, ["--input-type=module", "-e", start, installer, done]), "exit");
  expect([code, existsSync(done)]).toEqual([130, true]);
});

test("an installer that is missing is named", () => {
  const start = `await (await import("./scripts/provide.mjs")).run("./no-installer", [], "It failed.")`;
  const { status, stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", start], { encoding: "utf8" });
  expect([status, stderr]).toEqual([1, "glassmq: It failed. ./no-installer could not be started (ENOENT).\n"]);
});

test("Ctrl-C while the database's files are created blames nothing, and the next start works", async () => {
  const dataDir = path.join(scratchFolder(), "data");
  const args = ["--data-dir", dataDir];
  // In a process group of its own, since a terminal signals the whole group.
  const first = spawn(process.execPath, [cliPath(), "serve", "--port", "0", ...args], { detached: true });
  const ended = Promise.all([once(first, "close"), text(first.stderr)]);
  await expect.poll(() => existsSync(path.join(dataDir, "db.partial")), { interval: 5, timeout: 30_000 }).toBe(true);
  process.kill(-first.pid!, "SIGINT");
  const [[code], stderr] = await ended;
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("glassmq:")]);
  expect(await (await startBrokerProcess({ args })).stop()).toBe(0);
}, 60_000);

test("a build in a folder whose path has a # says to rename it", () => {
  const folder = scratchFolder("glassmq-C#-");
  cpSync("scripts", path.join(folder, "scripts"), { recursive: true });
  const { status, stderr } = spawnSync(process.execPath, ["scripts/build.mjs"], { cwd: folder, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^glassmq: .*Rename or move the folder\.\n$/)]);
});
