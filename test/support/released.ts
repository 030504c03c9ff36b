import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "./process.ts";

/** The commit of the last release. */
export const RELEASE = "77c3c10";

/** The released `glassmq` command, built from this repository's history. It runs on the present dependencies. */
export function releasedCliPath(): string {
  const folder = path.join(ROOT, "dist/test", RELEASE);
  const main = path.join(folder, "dist/cli/main.js");
  if (existsSync(main)) return main;
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync(
    "git",
    ["archive", RELEASE, "api", "broker", "cli", "client", "contract", "db", "server", "package.json", "tsconfig.json"],
    { cwd: ROOT, maxBuffer: 1 << 26 },
  );
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  buildSync({
    absWorkingDir: folder,
    entryPoints: ["cli/main.ts"],
    outdir: "dist/cli",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
  return main;
}
