import { chmod } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { type DataFolder, lockDataFolder, openDataFolder } from "./data-folder.ts";
import { type DatabasePlan, type DatabaseProcess, startDatabaseProcess } from "./process.ts";
import { provideDatabaseProgram } from "./program.ts";
import { throughputOptions } from "./tuning.ts";

export interface PrivateDatabase {
  url: string;
  stop(): Promise<void>;
}

export interface PrivateDatabaseOptions {
  dataDir: string;
  databaseProgram?: string | undefined;
  log: Logger;
  announce?: (line: string) => void;
}

const RESTART_PAUSE_MS = 1000;

export function privateDatabaseUrl(folder: DataFolder): string {
  return `mysql://root@localhost/glassmq?socketPath=${encodeURIComponent(folder.socket)}`;
}

/** Runs a database in the data folder, for this process alone, and starts it again if it dies. */
export async function startPrivateDatabase(options: PrivateDatabaseOptions): Promise<PrivateDatabase> {
  const folder = await openDataFolder(options.dataDir);
  const unlock = await lockDataFolder(folder);
  try {
    const program = await provideDatabaseProgram(options.databaseProgram, options.announce);
    const serverOptions = ["--skip-networking", ...throughputOptions(program)];
    const plan = { program, folder: folder.path, socket: folder.socket, options: serverOptions };
    const stop = keepRunning(plan, await start(plan), options.log);
    return { url: privateDatabaseUrl(folder), stop: () => stop().finally(unlock) };
  } catch (error) {
    await unlock();
    throw error;
  }
}

async function start(plan: DatabasePlan): Promise<DatabaseProcess> {
  const database = await startDatabaseProcess(plan);
  // The server opens its socket to all users, and a data folder that existed before may let them reach it.
  await chmod(plan.socket, 0o600);
  return database;
}

/** Returns the function that stops the database for good. */
function keepRunning(plan: DatabasePlan, first: DatabaseProcess, log: Logger): () => Promise<void> {
  const stopped = new AbortController();
  let current = first;
  let restarting = Promise.resolve();

  function watch(database: DatabaseProcess): void {
    current = database;
    void database.exited.then(() => {
      restarting = restart();
    });
  }

  async function restart(): Promise<void> {
    while (!stopped.signal.aborted) {
      log.error("The private database has stopped, and is being started again");
      try {
        return watch(await start(plan));
      } catch (error) {
        log.error((error as Error).message);
        await sleep(RESTART_PAUSE_MS);
      }
    }
  }

  watch(first);
  return async () => {
    stopped.abort();
    await restarting;
    await current.stop();
  };
}
