import type { Logger } from "pino";
import { limitHeapGrowth } from "./heap-growth.ts";
import { keepCompiledCode } from "./keep-compiled.ts";
import { createLog } from "./log.ts";
import { type RunningServer, startServer } from "./server.ts";
import type { Settings } from "./settings.ts";
import { limitYoungGeneration } from "./young-generation.ts";

export interface RunOptions {
  /** Runs on a signal while the server still answers. */
  beforeStop?: () => Promise<void>;
}

/** npm passes on a signal that the terminal has already sent to both, so an echo is not a second request to stop. */
const ECHO_MS = 1000;

/** Starts the server as this process's job: it prints to the terminal, and a signal or a crash ends the process. */
export function runServer(settings: Settings, { beforeStop }: RunOptions = {}): Promise<RunningServer> {
  const log = createLog(settings.logLevel);
  exitOnCrash(log);
  limitHeapGrowth();
  limitYoungGeneration();
  keepCompiledCode();
  const starting = startServer(settings, { log, announce: (line) => void process.stdout.write(`${line}\n`) });

  let firstSignalAt: number | undefined;
  async function stop(signal: NodeJS.Signals): Promise<void> {
    if (firstSignalAt !== undefined) {
      if (performance.now() - firstSignalAt > ECHO_MS) process.exit(1);
      return;
    }
    firstSignalAt = performance.now();
    log.info({ signal }, "finishing the requests in flight; a second signal stops at once");
    const server = await starting.catch(() => undefined);
    if (server === undefined) return;
    await beforeStop?.().catch((err: unknown) => log.error({ err }, "a part did not stop cleanly"));
    await server.stop();
    process.exit(0);
  }
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return starting.catch((err: unknown) => {
    if (firstSignalAt === undefined) throw err;
    // Ctrl-C also reaches the programs that a start runs, so their failure is no fault to be mended.
    log.debug({ err }, "the start was broken off");
    process.exit(0);
  });
}

/** Next.js adds a handler that logs an uncaught error and carries on. A broker in an unknown state must not. */
function exitOnCrash(log: Logger): void {
  process.on("uncaughtException", (err: NodeJS.ErrnoException) => {
    const peerHungUp = err.code === "ECONNRESET" || err.code === "EPIPE";
    if (peerHungUp) return;
    log.fatal({ err }, "crashed");
    process.exit(1);
  });
  // React leaves rejections unhandled in the ordinary course of rendering.
  process.on("unhandledRejection", (err) => log.error({ err }, "a promise failed with nobody waiting for it"));
}
