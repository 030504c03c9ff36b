import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { freePort } from "./free-port.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const TOKEN = "test-admin-token-0123456789";
export const ADMIN_PASSWORD = "test-admin-password-0123";

const BUNDLES = path.join(ROOT, "dist/test");
let bundled: string | undefined;

/** The `glassmq` command as the sources are now, bundled: that starts several times faster than TypeScript does. */
export function cliPath(): string {
  if (bundled !== undefined) return bundled;
  const { outputFiles } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: ["cli/main.ts"],
    outdir: BUNDLES,
    entryNames: "[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    write: false,
  });
  mkdirSync(BUNDLES, { recursive: true });
  // Files are named by their content and appear whole, so test files that run side by side can share them.
  for (const file of outputFiles.filter((output) => !existsSync(output.path))) {
    writeFileSync(`${file.path}.${process.pid}`, file.contents);
    renameSync(`${file.path}.${process.pid}`, file.path);
  }
  bundled = outputFiles.find((file) => path.basename(file.path).startsWith("main-"))!.path;
  return bundled;
}

export interface CliOptions {
  /** Added to this process's variables. `undefined` removes one. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Options of Node.js itself. */
  nodeArgs?: string[];
  /** Another build of the command. */
  cli?: string;
}

export interface CliProcess {
  child: ChildProcess;
  pid: number;
  stdout(): string;
  stderr(): string;
  /** The exit code, or null if a signal ended it. */
  exited: Promise<number | null>;
  /** Sends the signal and waits for the end. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Loaded into each child: the channel closes when the test's process ends in any way, so none is left behind. */
const END_WITH_PARENT = 'data:text/javascript,process.on("disconnect",()=>process.exit(1));process.channel.unref()';

export function spawnCli(args: string[], { env, cwd, nodeArgs = [], cli = cliPath() }: CliOptions = {}): CliProcess {
  const child = spawn(process.execPath, ["--import", END_WITH_PARENT, ...nodeArgs, cli, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  const exited = once(child, "close").then(([code]) => code as number | null);
  return {
    child,
    pid: child.pid as number,
    stdout: () => output.stdout,
    stderr: () => output.stderr,
    exited,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}

/** Runs a command to its end. */
export async function runCli(args: string[], options?: CliOptions) {
  const cli = spawnCli(args, options);
  return { code: await cli.exited, stdout: cli.stdout(), stderr: cli.stderr() };
}

export interface BrokerProcessOptions extends CliOptions {
  /** The database is created if it is absent. Without this, pass `--data-dir` for a private one. */
  databaseUrl?: string;
  /** Give the port of an earlier process to start in its place. */
  port?: number;
  /** Needs a built console. */
  console?: boolean;
  args?: string[];
}

export type BrokerProcess = CliProcess & { url: string; port: number; token: string };

/** Runs `glassmq serve` with TOKEN and ADMIN_PASSWORD, and waits until it is ready. */
export async function startBrokerProcess(options: BrokerProcessOptions = {}): Promise<BrokerProcess> {
  const port = options.port ?? (await freePort());
  const env = {
    GLASSMQ_DATABASE_URL: options.databaseUrl,
    GLASSMQ_PORT: String(port),
    GLASSMQ_TOKEN: TOKEN,
    GLASSMQ_ADMIN_PASSWORD: ADMIN_PASSWORD,
    GLASSMQ_CONSOLE: String(options.console ?? false),
    ...options.env,
  };
  const cli = spawnCli(["serve", ...(options.args ?? [])], { ...options, env });
  const url = await new Promise<string>((resolve, reject) => {
    cli.child.stdout?.on("data", () => {
      const found = /is ready at (\S+)\s/.exec(cli.stdout());
      if (found?.[1]) resolve(found[1]);
    });
    void cli.exited.then(() => reject(new Error(`The broker did not start:\n${cli.stderr()}`)));
  });
  return { ...cli, url, port, token: env.GLASSMQ_TOKEN };
}
