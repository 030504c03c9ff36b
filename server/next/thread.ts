import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { MessageChannel, Worker } from "node:worker_threads";
import type { Logger } from "pino";
import type { ConsoleHost } from "../../contract/console-host.ts";
import { PACKAGE_ROOT, type Pages } from "./load.ts";
import type { HostCall, HostReply, WorkerData } from "./messages.ts";
import { socketOver } from "./port-socket.ts";

export const WORKER_FILE = path.join(PACKAGE_ROOT, "dist/cli/console-worker.js");

/** Headers about one connection, which a proxy does not pass on. Java's client asks for an upgrade with every call. */
function withoutHopHeaders(headers: http.IncomingHttpHeaders): http.IncomingHttpHeaders {
  const { connection: _, upgrade: __, "keep-alive": ___, expect: ____, ...others } = headers;
  return others;
}

async function startWorker(url: string, host: ConsoleHost, log: Logger): Promise<Worker> {
  const members = Object.entries(host);
  const methods = new Map(members.filter(([, member]) => typeof member === "function"));
  const values = Object.fromEntries(members.filter(([name]) => !methods.has(name)));
  const worker = new Worker(WORKER_FILE, {
    workerData: { url, values, methods: [...methods.keys()] } satisfies WorkerData,
    execArgv: [],
    stdout: true,
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  });
  // Next.js prints how long its config took to load, whatever it is told.
  worker.stdout.on("data", (text: Buffer) => log.debug(text.toString().trim()));
  await once(worker, "message");
  return worker.on("message", async ({ method, args, replyTo }: HostCall) => {
    const reply: HostReply = await methods
      .get(method)(...args)
      .then(
        (value: unknown) => ({ value }),
        (error: Error) => ({ failure: error.message }),
      );
    replyTo.postMessage(reply);
  });
}

function connect(worker: Worker): Duplex {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(port2, [port2]);
  return socketOver(port1);
}

function forward(worker: Worker, request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
  const { method, url, headers } = request;
  const options = { method, path: url, headers: withoutHopHeaders(headers), createConnection: () => connect(worker) };
  return new Promise((resolve, reject) => {
    const forwarded = http.request(options, (answer) => {
      response.writeHead(answer.statusCode ?? 500, withoutHopHeaders(answer.headers));
      pipeline(answer, response).catch(reject);
    });
    request.pipe(forwarded.on("error", reject));
    // A browser that hangs up is no failure.
    response.once("close", () => {
      resolve();
      forwarded.destroy();
    });
  });
}

/**
 * Runs Next.js in a thread of its own. Rendering a page would hold up the queue for tens of milliseconds, and Next.js
 * makes Node.js track every promise of its thread. A thread that has crashed is replaced at the next request.
 */
export async function startNextThread(url: string, host: ConsoleHost, log: Logger): Promise<Pages> {
  let running: Promise<Worker> | undefined;
  const start = async (): Promise<Worker> => {
    const worker = await startWorker(url, host, log).catch((error: unknown) => {
      running = undefined;
      throw error;
    });
    return worker
      .on("error", (err) => log.error({ err }, "the console crashed"))
      .once("exit", () => {
        running = undefined;
      });
  };
  running = start();
  await running;
  return {
    async handle(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
      running ??= start();
      const worker = await running;
      if (!response.destroyed) await forward(worker, request, response);
    },
    close: async (): Promise<void> => void (await (await running)?.terminate()),
  };
}
