import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { ensureDataFiles } from "../../server/database/data-files.ts";
import { provideDatabaseProgram } from "../../server/database/program.ts";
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
])("an interrupted install ends only after its installer, which %s", async (_, ending) => {
  const done = path.join(scratchFolder(), "done");
  const installer = `process.kill(process.ppid, "SIGINT");
    setTimeout(() => { fs.writeFileSync(process.argv[1], ""); ${ending} }, 300)`;
  const start = `const { run } = await import("./scripts/provide.mjs");
    run(process.execPath, ["-e", ...process.argv.slice(1)], "It failed.");
    setTimeout(() => {}, 5000);`;
  const [code] = await once(spawn(process.execPath, ["--input-type=module", "-e", start, installer, done]), "exit");
  expect([code, existsSync(done)]).toEqual([130, true]);
});

test("a build in a folder whose path has a # says to rename it", () => {
  const folder = scratchFolder("glassmq-C#-");
  cpSync("scripts", path.join(folder, "scripts"), { recursive: true });
  const { status, stderr } = spawnSync(process.execPath, ["scripts/build.mjs"], { cwd: folder, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^glassmq: .*Rename or move the folder\.\n$/)]);
});
