import type http from "node:http";
import { createRequire } from "node:module";
import path from "node:path";
import type Next from "next";
import { CONSOLE_HOST_KEY, type ConsoleHost } from "../../contract/console-host.ts";

const require = createRequire(import.meta.url);

/** The folder that holds `.next` and `dist`. */
export const PACKAGE_ROOT = path.dirname(require.resolve("glassmq/package.json"));

/** Next.js, in this thread or another. */
export interface Pages {
  handle(request: http.IncomingMessage, response: http.ServerResponse): Promise<void>;
  close(): Promise<void>;
}

/** Loads Next.js into the calling thread. `url` is where this process listens. */
export async function loadNext(url: string, host: ConsoleHost, dev: boolean): Promise<Pages> {
  Object.assign(globalThis, { [CONSOLE_HOST_KEY]: host });
  Object.assign(process.env, {
    NODE_ENV: dev ? "development" : "production",
    NEXT_TELEMETRY_DISABLED: "1",
    // After an action redirects, Next.js fetches the new page from here; otherwise from the host that the request names.
    __NEXT_PRIVATE_ORIGIN: url,
  });
  const next = require("next") as typeof Next;
  const { hostname, port } = new URL(url);
  const app = next({ dir: PACKAGE_ROOT, dev, hostname, port: Number(port) });
  await app.prepare();
  return { handle: app.getRequestHandler(), close: () => app.close() };
}
