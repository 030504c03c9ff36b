import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { RELEASE, releasedCliPath } from "../../test/support/released.ts";
import { type System, Unavailable } from "../system.ts";
import { Glass } from "./glassmq.ts";
import { start as startOneTable } from "./one-table.ts";

export const PEERS = ["one-table", "pg-boss", "bullmq", "rabbitmq", "released"] as const;
export type Peer = (typeof PEERS)[number];

const FOLDER = new URL("../peers/", import.meta.url);

function installPackages(): void {
  if (existsSync(new URL("node_modules/.package-lock.json", FOLDER))) return;
  const { status } = spawnSync("npm", ["install", "--no-package-lock", "--no-audit", "--no-fund"], {
    cwd: fileURLToPath(FOLDER),
    stdio: ["ignore", process.stderr, process.stderr],
  });
  if (status !== 0) throw new Unavailable("npm install failed in bench/peers");
}

/** GlassMQ's last release, without its console. */
async function startReleased(): Promise<System> {
  let cli: string;
  try {
    cli = releasedCliPath();
  } catch {
    throw new Unavailable(`commit ${RELEASE} is not in this clone`);
  }
  const glass = await Glass.start({ console: false, cli });
  return { version: `GlassMQ ${RELEASE}, without its console`, open: glass.open, stop: () => glass.stop() };
}

export async function startPeer(peer: Peer): Promise<System> {
  if (peer === "one-table") return startOneTable();
  if (peer === "released") return startReleased();
  if (peer !== "rabbitmq") installPackages();
  const { start } = (await import(new URL(`${peer}.ts`, FOLDER).href)) as { start(): Promise<System> };
  return start();
}
