// Brings a clone up to date. Plain JavaScript with no imports from npm, as it runs before anything is installed.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

const SOURCE_FOLDERS = [
  "amqp",
  "api",
  "app",
  "broker",
  "cli",
  "client",
  "components",
  "contract",
  "db",
  "domain",
  "server",
];
const BUILD_STAMP = path.join(ROOT, "dist/.sources");

/** Installs the dependencies, unless those of the lock file are there. */
export async function provideDependencies() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 9)) fail(`Node.js ${process.version} is too old. Install 20.9 or later.`);
  const installed = lockedPackages("node_modules/.package-lock.json");
  const wanted = Object.entries(lockedPackages("package-lock.json")).filter(
    ([name, { optional }]) => name && !optional,
  );
  if (wanted.every(([name, { version }]) => installed[name]?.version === version)) return;
  console.error("Installing dependencies…");
  // No dependency needs an install script, and this project's own would build before the build that follows.
  await run(
    "npm",
    ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"],
    "The installation failed.",
  );
}

/** Builds, unless the build was made from the sources as they are now. */
export async function provideBuild() {
  const built = existsSync(BUILD_STAMP) && existsSync(path.join(ROOT, ".next/BUILD_ID"));
  if (built && readFileSync(BUILD_STAMP, "utf8") === sourceDigest()) return;
  console.error("Building, which takes about a minute and is not repeated until the sources change…");
  await run(process.execPath, ["scripts/build.mjs"], "The build failed.");
}

export function sourceDigest() {
  const topLevel = readdirSync(ROOT).filter((name) => /\.(json|mjs|ts)$/.test(name) && name !== "next-env.d.ts");
  const nested = SOURCE_FOLDERS.filter((folder) => existsSync(path.join(ROOT, folder))).flatMap((folder) =>
    readdirSync(path.join(ROOT, folder), { recursive: true }).map((name) => path.join(folder, name)),
  );
  const digest = createHash("sha256");
  for (const name of [...topLevel, ...nested, "scripts/build.mjs"].sort()) {
    const file = path.join(ROOT, name);
    if (statSync(file).isFile()) digest.update(`${name}\0`).update(readFileSync(file));
  }
  return digest.digest("hex");
}

export function recordBuild(digest) {
  writeFileSync(BUILD_STAMP, digest);
}

/** Its output goes to standard error, because `npm pack` and `glassmq` have their own to write to standard output. */
export async function run(command, args, failure, env = {}) {
  const shell = command === "npm" && process.platform === "win32";
  const options = { cwd: ROOT, stdio: ["ignore", 2, 2], env: { ...process.env, ...env }, shell };
  // After Ctrl-C npm needs seconds to clean up, and a second install would collide with it. A listener makes this wait.
  let interrupted = false;
  const hear = () => {
    interrupted = true;
  };
  process.on("SIGINT", hear);
  const [status, signal] = await once(spawn(command, args, options), "exit").catch((error) =>
    fail(`${failure} ${command} could not be started (${error.code}).`),
  );
  process.off("SIGINT", hear);
  if (interrupted || signal === "SIGINT") process.exit(130);
  if (status !== 0) fail(`${failure} Its output is above.`);
}

function lockedPackages(name) {
  const file = path.join(ROOT, name);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {};
}

export function fail(line) {
  console.error(`glassmq: ${line}`);
  process.exit(1);
}
