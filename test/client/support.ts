import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { type ClientOptions, GlassMQ } from "../../client/index.ts";
import { TOKEN } from "../support/broker.ts";

/** A client that closes with the test, and whose log lines are kept. */
export function testClient(url: string | string[], options: ClientOptions = {}) {
  const lines: any[] = [];
  const keep = (level: string) => (fields: object, text: string) => void lines.push({ level, text, ...fields });
  const log = { info: keep("info"), warn: keep("warn"), error: keep("error") };
  const client = new GlassMQ({ url, token: TOKEN, log, ...options });
  onTestFinished(() => client.close(0));
  return Object.assign(client, { lines });
}

export function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export interface Passing {
  path: string;
  body: any;
  idempotencyKey: string | undefined;
}

type Fault = "pass" | "lose-request" | "lose-answer" | "hang" | "bad-gateway" | "refuse";

/** Stands between a client and a test's broker, records each request, and spoils those that `decide` picks. */
export async function testProxy(
  brokerUrl: string,
  decide: (request: Passing) => Fault | Promise<Fault> = () => "pass",
) {
  const requests: Passing[] = [];
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request).catch(() => Buffer.alloc(0));
    const passing = {
      path: request.url!,
      body: bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined,
      idempotencyKey: request.headers["idempotency-key"] as string | undefined,
    };
    requests.push(passing);
    const fault = await decide(passing);
    if (fault === "hang") return;
    if (fault === "lose-request") return response.destroy();
    if (fault === "bad-gateway") return response.writeHead(502).end("<html>Bad Gateway</html>");
    if (fault === "refuse") return response.writeHead(400).end('{"code":"invalid_request","detail":"Unknown field."}');
    const { method, headers } = request;
    const upstream = forward(brokerUrl + request.url, { method, headers, agent: false }, (answer) => {
      if (fault === "lose-answer") response.destroy();
      else answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    upstream.on("error", () => response.destroy()).end(bytes);
    response.on("close", () => upstream.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const to = (ending: string) => requests.filter(({ path }) => path.endsWith(ending));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, to };
}
