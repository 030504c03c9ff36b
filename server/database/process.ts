import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, fstatSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import mysql from "mysql2/promise";
import { failureLine, runProgram } from "../programs.ts";
import { StartupError } from "../startup-error.ts";
import { ensureDataFiles, OWN_TMPDIR, userOptions } from "./data-files.ts";
import type { DatabaseProgram } from "./program.ts";

export interface DatabasePlan {
  program: DatabaseProgram;
  /** Holds the data files in `db/`, and `db.log` and `db.pid`. */
  folder: string;
  socket: string;
  /** Further options of the server, such as `--skip-networking`. */
  options: string[];
}

export interface DatabaseProcess {
  pid: number;
  exited: Promise<void>;
  /** Sends the signal and waits for the end. SIGTERM is a clean shutdown. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const POLL_MS = 25;

/** Starts a database server that commits durably and ends with this process, and waits until it takes queries. */
export async function startDatabaseProcess(plan: DatabasePlan): Promise<DatabaseProcess> {
  const dataDir = path.join(plan.folder, "db");
  const pidFile = path.join(plan.folder, "db.pid");
  const logFile = path.join(plan.folder, "db.log");
  await stopLeftover(pidFile, dataDir);
  await ensureDataFiles(plan.program, dataDir);

  const log = openSync(logFile, "a");
  const logStart = fstatSync(log).size;
  // In a process group of its own, so that Ctrl-C reaches only the broker, which still has requests to finish.
  const child = spawn(plan.program.file, serverOptions(plan, dataDir), {
    env: plan.program.env,
    stdio: ["ignore", log, log],
    detached: true,
  });
  closeSync(log);
  await once(child, "spawn");
  const pid = child.pid as number;
  const exited = once(child, "exit").then(stopWhenOrphaned(pid));
  writeFileSync(pidFile, `${pid}\n`);

  while (!(await answers(plan.socket))) {
    if (child.exitCode !== null || child.signalCode !== null) {
      const reason = failureLine(readFileSync(logFile).subarray(logStart).toString());
      throw new StartupError(`The private database did not start (${reason}). Its whole log is ${logFile}.`);
    }
    await sleep(POLL_MS);
  }
  return {
    pid,
    exited,
    stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
      child.kill(signal);
      return exited;
    },
  };
}

function serverOptions({ program, socket, options }: DatabasePlan, dataDir: string): string[] {
  return [
    "--no-defaults",
    `--basedir=${program.baseDir}`,
    `--datadir=${dataDir}`,
    `--socket=${socket}`,
    "--pid-file=server.pid",
    ...userOptions(),
    "--innodb-flush-log-at-trx-commit=1",
    "--sync-binlog=1",
    "--binlog-format=ROW",
    "--character-set-server=utf8mb4",
    OWN_TMPDIR,
    ...(program.flavour === "MySQL" ? ["--mysqlx=OFF", "--skip-log-bin", "--secure-file-priv=NULL"] : []),
    ...options,
  ];
}

/**
 * No handler runs when this process is killed outright, but the kernel closes its pipes: a shell that reads from one
 * then stops the database. Returns the function that calls the shell off.
 */
function stopWhenOrphaned(pid: number): () => void {
  const watcher = spawn("/bin/sh", ["-c", 'read _ || kill "$0"', String(pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  return () => void watcher.kill();
}

/** A server that outlived its broker holds the data files until its shutdown is complete. */
async function stopLeftover(pidFile: string, dataDir: string): Promise<void> {
  if (!existsSync(pidFile)) return;
  const pid = Number.parseInt(await readFile(pidFile, "utf8"), 10);
  // Process ids are reused, so the id alone does not say that this is our server.
  const running = async (): Promise<boolean> => (await commandLine(pid)).includes(`--datadir=${dataDir} `);
  if (!(await running())) return;
  try {
    process.kill(pid, "SIGTERM");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
  while (await running()) await sleep(POLL_MS);
}

async function commandLine(pid: number): Promise<string> {
  try {
    if (process.platform === "linux") return (await readFile(`/proc/${pid}/cmdline`, "utf8")).replaceAll("\0", " ");
    return (await runProgram("ps", ["-ww", "-o", "args=", "-p", String(pid)])).stdout;
  } catch {
    return "";
  }
}

async function answers(socketPath: string): Promise<boolean> {
  try {
    const connection = await mysql.createConnection({ socketPath, user: "root" });
    await connection.end();
    return true;
  } catch (error) {
    // A refusal, such as after root was given a password, also comes from a server that is up.
    return (error as { sqlState?: string }).sqlState !== undefined;
  }
}
