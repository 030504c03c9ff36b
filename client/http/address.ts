import http from "node:http";
import https from "node:https";
import { urlToHttpOptions } from "node:url";
import type { ProblemDocument } from "../../contract/problem.ts";
import { GlassMQError } from "../ground/error.ts";
import { messageOf } from "../ground/error-text.ts";

export interface HttpRequest {
  method: string;
  path: string;
  headers: http.OutgoingHttpHeaders;
  body: Buffer | undefined;
  /** How long the broker may stay silent. */
  timeoutMs: number;
  signal: AbortSignal | undefined;
  hangUp: AbortSignal | undefined;
}

/** A request as plain data, which can be copied to another thread. */
export interface PortableRequest {
  options: https.RequestOptions;
  body: Uint8Array | undefined;
}

const LAST_BYTES_MS = 500;

/** Closes only the sending side. The broker then closes its own, behind whatever it has answered. */
function hangUpAt(request: http.ClientRequest, signal: AbortSignal): void {
  const hangUp = (): void => {
    request.socket?.end();
    request.setTimeout(LAST_BYTES_MS);
    if (!request.socket || request.socket.connecting) request.destroy();
  };
  const forget = (): void => signal.removeEventListener("abort", hangUp);
  if (signal.aborted) hangUp();
  signal.addEventListener("abort", hangUp);
  request.once("response", forget).once("close", forget);
}

/** One broker address, with its kept-alive connections. */
export class Address {
  readonly origin: string;
  readonly #target: http.RequestOptions;
  readonly #tls: https.AgentOptions;
  readonly #agent: http.Agent;

  constructor(text: string, tls: https.AgentOptions = {}) {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      throw new TypeError("A broker's address must start with http:// or https://, as in http://127.0.0.1:8080.");
    }
    const { protocol, hostname, port } = urlToHttpOptions(url);
    this.origin = url.origin;
    this.#target = { protocol, hostname, port };
    this.#tls = tls;
    const Agent = protocol === "https:" ? https.Agent : http.Agent;
    this.#agent = new Agent({ ...tls, keepAlive: true, noDelay: true });
  }

  /** Resolves when a successful answer begins. */
  async open({ method, path, headers, body, timeoutMs, signal, hangUp }: HttpRequest): Promise<http.IncomingMessage> {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const options = { ...this.#target, agent: this.#agent, method, path, headers, signal, timeout: timeoutMs };
      const request = http.request(options, resolve);
      request.on("timeout", () => request.destroy(new Error(`no answer in ${timeoutMs} ms`)));
      request.on("error", (cause) => reject(this.#unreachable(cause)));
      if (hangUp) hangUpAt(request, hangUp);
      request.end(body);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const problem = (await this.read(response)) as ProblemDocument | null;
    if (typeof problem?.code !== "string") throw this.#badAnswer(status);
    throw new GlassMQError(problem.code, problem.detail, { status, problem });
  }

  read(response: http.IncomingMessage): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk));
      response.on("error", (cause) => reject(this.#unreachable(cause)));
      response.on("end", () => {
        try {
          resolve(JSON.parse(Buffer.concat(chunks).toString()));
        } catch {
          reject(this.#badAnswer(response.statusCode));
        }
      });
    });
  }

  portable({ method, path, headers, body, timeoutMs }: HttpRequest): PortableRequest {
    const { ca, cert, key } = this.#tls;
    return { options: { ...this.#target, ca, cert, key, method, path, headers, timeout: timeoutMs }, body };
  }

  close(): void {
    this.#agent.destroy();
  }

  #unreachable(cause: NodeJS.ErrnoException): GlassMQError {
    const reason = messageOf(cause) || cause.code;
    return new GlassMQError("unreachable", `Cannot reach the broker at ${this.origin}: ${reason}.`, { cause });
  }

  #badAnswer(status: number | undefined): GlassMQError {
    const message = `${this.origin} answered HTTP ${status}, but not as a GlassMQ broker does. Check the address and any proxy.`;
    return new GlassMQError("bad_answer", message, { status });
  }
}
