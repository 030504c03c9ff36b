import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { startDatabaseProcess } from "../../server/database/process.ts";
import { type DatabaseProgram, provideDatabaseProgram } from "../../server/database/program.ts";
import { freePort } from "./free-port.ts";

/** A throwaway database server on a loopback port, whose user `root` has no password. */
export interface ScratchDatabase {
  /** Names the server, and no database. */
  url: string;
  port: number;
  folder: string;
  program: DatabaseProgram;
  pid(): number;
  /** SIGKILL. The files stay. */
  kill(): Promise<void>;
  /** Starts it again after `kill`, on the same files and port. */
  start(): Promise<void>;
  /** Ends it and removes its files. */
  remove(): Promise<void>;
}

/** `options` are those of the server. `named`, or else GLASSMQ_DATABASE_PROGRAM, chooses the program. */
export async function startScratchDatabase(
  options: string[] | ((program: DatabaseProgram) => string[]) = [],
  named?: string,
): Promise<ScratchDatabase> {
  const program = await provideDatabaseProgram(named, console.error);
  const folder = await mkdtemp(path.join(os.tmpdir(), "glassmq-db-"));
  const port = await freePort();
  const plan = {
    program,
    folder,
    socket: path.join(folder, "db.sock"),
    options: ["--bind-address=127.0.0.1", `--port=${port}`, ...(Array.isArray(options) ? options : options(program))],
  };
  let database = await startDatabaseProcess(plan);
  return {
    url: `mysql://root@127.0.0.1:${port}`,
    port,
    folder,
    program,
    pid: () => database.pid,
    kill: () => database.stop("SIGKILL"),
    async start() {
      database = await startDatabaseProcess(plan);
    },
    async remove() {
      await database.stop("SIGKILL");
      await rm(folder, { recursive: true, force: true });
    },
  };
}
