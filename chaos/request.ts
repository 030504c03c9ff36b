import http from "node:http";
import { TOKEN } from "../test/support/process.ts";

export interface Reply {
  /** 0 when no answer came. */
  status: number;
  /** The body, or else why no answer came. */
  text: string;
}

export interface RequestOptions {
  method?: string;
  body?: string | Buffer;
  headers?: Record<string, string>;
  timeoutMs: number;
}

const agent = new http.Agent({ keepAlive: true, maxFreeSockets: 4096 });

/** One request as the admin. It never throws, and costs a fraction of `fetch`, which would starve the brokers of CPU. */
export function request(url: string, { method, body, headers, timeoutMs }: RequestOptions): Promise<Reply> {
  return new Promise((resolve) => {
    const fail = (error: NodeJS.ErrnoException): void => resolve({ status: 0, text: error.code ?? error.message });
    const outgoing = http.request(url, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      timeout: timeoutMs,
      agent,
    });
    outgoing.on("timeout", () => outgoing.destroy(new Error("timeout"))).on("error", fail);
    outgoing.on("response", (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", fail);
      response.on("end", () => resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() }));
    });
    outgoing.end(body);
  });
}
