import { existsSync } from "node:fs";
import type http from "node:http";
import path from "node:path";
import type { Duplex } from "node:stream";
import type { Logger } from "pino";
import type { Troubles } from "../broker/ground/troubles.ts";
import type { ConsoleHost } from "../contract/console-host.ts";
import { type Proxies, settleForwarding } from "./forwarding.ts";
import { loadNext, PACKAGE_ROOT, type Pages } from "./next/load.ts";
import { startNextThread, WORKER_FILE } from "./next/thread.ts";
import { StartupError } from "./startup-error.ts";

export interface ConsoleApp {
  handle(request: http.IncomingMessage, response: http.ServerResponse): void;
  close(): Promise<void>;
}

export interface ConsoleOptions extends Proxies {
  /** Where this process itself listens. */
  url: string;
  dev: boolean;
  host: ConsoleHost;
  log: Logger;
  troubles: Pick<Troubles, "report">;
}

const MIB = 1024 * 1024;
/** Next.js holds a whole body, before any sign-in. The limit is that of server actions in next.config.mjs. */
const BODY_BYTES = 8 * MIB;
/** Rendering a page is charged like a body of this size. */
const RENDER_BYTES = 128 * 1024;
const IN_FLIGHT_BYTES = 32 * MIB;
const FAILED = "The console failed to answer. The log has the cause.";

export const NO_CONSOLE: ConsoleApp = {
  handle: (_, response) => answer(response, 404, "This node serves the API under /api/v1, and no console."),
  async close(): Promise<void> {},
};

async function startPages({ url, host, dev, log }: ConsoleOptions): Promise<Pages> {
  // Hot reloading needs the server's own sockets.
  if (dev) return loadNext(url, host, true);
  const built = [WORKER_FILE, path.resolve(PACKAGE_ROOT, process.env.GLASSMQ_CONSOLE_DIST ?? ".next", "BUILD_ID")];
  if (!built.every(existsSync))
    throw new StartupError("The console is not built. Run npm run build, or start with --no-console.");
  return startNextThread(url, host, log);
}

/** Starts Next.js, to answer the requests that are not the API's. */
export async function loadConsole(options: ConsoleOptions): Promise<ConsoleApp> {
  const pages = await startPages(options);
  let inFlightBytes = 0;
  return {
    handle(request: http.IncomingMessage, response: http.ServerResponse): void {
      const { "content-length": length = 0, "transfer-encoding": chunked } = request.headers;
      const bodyBytes = chunked ? BODY_BYTES : Number(length);
      const charge = Math.max(bodyBytes, RENDER_BYTES);
      // Large bodies leave half of the room to pages.
      const room = charge > RENDER_BYTES ? IN_FLIGHT_BYTES / 2 : IN_FLIGHT_BYTES;
      if (bodyBytes > BODY_BYTES) {
        answer(response, 413, `The console takes requests of up to ${BODY_BYTES / MIB} MiB.`);
      } else if (inFlightBytes + charge > room) {
        const detail = "The console is busy. Try again shortly.";
        options.troubles.report({ reason: "overloaded", detail });
        answer(response.setHeader("retry-after", "1"), 503, detail);
      } else {
        inFlightBytes += charge;
        response.once("close", () => {
          inFlightBytes -= charge;
          if (response.statusCode === 500) options.troubles.report({ reason: "internal", detail: FAILED });
        });
        settleForwarding(request, options);
        pages.handle(request, response).catch((error: unknown) => {
          options.troubles.report({ reason: "internal", detail: FAILED, error });
          response.destroy();
        });
      }
    },
    close: pages.close,
  };
}

/**
 * Hot reloading keeps a WebSocket to each open page. A closing server waits for those, and `closeAllConnections` does
 * not know them. Returns the function that closes them.
 */
export function trackWebSockets(server: http.Server): () => Promise<void> {
  const sockets = new Set<Duplex>();
  server.on("upgrade", (_, socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  return async () => {
    server.removeAllListeners("upgrade");
    for (const socket of sockets) socket.destroy();
  };
}

function answer(response: http.ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}
