import { setMaxListeners } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Call } from "../ground/call.ts";
import { GlassMQError, isPassing, LONGEST_TIMER_MS, wholeNumber } from "../ground/error.ts";
import { pause, pauseMs } from "../ground/outage.ts";
import { Address, type HttpRequest } from "./address.ts";
import { RequestThread } from "./request-thread.ts";

export interface ConnectionOptions {
  /** One address or several, tried in order. Default `GLASSMQ_URL`, which may list them with commas. */
  url?: string | string[];
  /** Default `GLASSMQ_TOKEN`. */
  token?: string;
  /** How long one try waits for an answer. Default 10 s. */
  requestTimeoutMs?: number;
  /** How long a publish or an ack keeps trying. Default 30 s. */
  retryForMs?: number;
  /** For `https://` addresses with a private authority or client certificates. */
  tls?: { ca?: string | Buffer; cert?: string | Buffer; key?: string | Buffer };
}

type ReadAnswer = (address: Address, response: IncomingMessage) => unknown;

const readJson: ReadAnswer = (address, response) => address.read(response);

/** The way to the broker: it stays with one address, and moves to the next when that one fails. */
export class Connection {
  readonly retryForMs: number;
  /** How many calls have succeeded. While this rises, the broker is there. */
  answered = 0;
  readonly #addresses: Address[];
  readonly #authorization: string;
  readonly #timeoutMs: number;
  readonly #closing = new AbortController();
  readonly #thread = new RequestThread();
  #current = 0;
  #aborted = false;

  constructor(options: ConnectionOptions) {
    const urls = [options.url ?? (process.env.GLASSMQ_URL || "http://127.0.0.1:8080")].flat().join().split(",");
    const token = (options.token ?? process.env.GLASSMQ_TOKEN)?.trim();
    if (!token) throw new TypeError("An API token is needed. Set GLASSMQ_TOKEN, or give the token option.");
    if (/[^\x20-\x7e]/.test(token)) throw new TypeError("The API token has a character that no token has.");
    this.#addresses = urls.map((url) => new Address(url.trim(), options.tls));
    this.#authorization = `Bearer ${token}`;
    this.#timeoutMs = wholeNumber("requestTimeoutMs", options.requestTimeoutMs ?? 10_000, 1, 3_600_000);
    this.retryForMs = wholeNumber("retryForMs", options.retryForMs ?? 30_000, 0, LONGEST_TIMER_MS);
    setMaxListeners(0, this.#closing.signal);
  }

  get origins(): string[] {
    return this.#addresses.map((address) => address.origin);
  }

  /** Sends the call at most once. It passes over addresses that refuse the connection. */
  send<Answer>(call: Call): Promise<Answer> {
    return this.#untilConnected(() => this.#try<Answer>(call));
  }

  /** Tries every address at least once, and goes on until `deadline`. Only for calls that are safe to repeat. */
  async persist<Answer>(call: Call, deadline: number = performance.now() + this.retryForMs): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.#try<Answer>(call);
      } catch (error) {
        if (!isPassing(error) || call.signal?.aborted || call.isFinal?.(error)) throw error;
        if (failures < this.#addresses.length) continue;
        const leftMs = deadline - performance.now();
        const endings = [this.#closing.signal, call.stopRetrying, call.signal];
        if (leftMs <= 0 || endings.some((signal) => signal?.aborted)) throw error;
        await pause(Math.min(Math.max(pauseMs(failures), retryAfterMs(error)), leftMs), ...endings);
      }
    }
  }

  /** As `send`, but the answer is read as it comes. */
  download(call: Call): Promise<IncomingMessage> {
    return this.#untilConnected(() => this.#try(call, (_, response) => response));
  }

  /** Has another thread send the calls every `everyMs`, for `forMs`. They replace those given earlier under `name`. */
  repeatInThread(name: string, calls: Call[], everyMs: number, forMs: number): void {
    const requests = calls.map((call) => this.#address().portable(this.#request(call)));
    this.#thread.repeat({ name, requests, everyMs, forMs });
  }

  /** From now on a call fails as soon as every address has failed. */
  stopRetrying(): void {
    this.#closing.abort();
  }

  /** Fails the calls that are under way, and all later ones. */
  abort(): void {
    this.#aborted = true;
    this.close();
  }

  close(): void {
    this.stopRetrying();
    this.#thread.close();
    for (const address of this.#addresses) address.close();
  }

  async #untilConnected<Answer>(attempt: () => Promise<Answer>): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!isRefusedConnection(error) || failures >= this.#addresses.length) throw error;
      }
    }
  }

  async #try<Answer>(call: Call, read: ReadAnswer = readJson): Promise<Answer> {
    if (this.#aborted) throw new GlassMQError("unreachable", "The client was closed before the broker answered.");
    const current = this.#current;
    const address = this.#address();
    try {
      const answer = await read(address, await address.open(this.#request(call)));
      this.answered++;
      return answer as Answer;
    } catch (error) {
      // Calls that fail together move on by one address, not by one each.
      if (isPassing(error) && !(call.signal ?? call.hangUp)?.aborted && current === this.#current) this.#current++;
      throw error;
    }
  }

  #address(): Address {
    return this.#addresses[this.#current % this.#addresses.length] as Address;
  }

  #request({ method, path, body, idempotencyKey, waitMs = 0, signal, hangUp, failOverMs }: Call): HttpRequest {
    const headers: OutgoingHttpHeaders = { authorization: this.#authorization };
    const bytes = body === undefined ? undefined : Buffer.from(body);
    if (bytes) {
      headers["content-type"] = "application/json";
      headers["content-length"] = bytes.length;
    }
    if (idempotencyKey) headers["idempotency-key"] = idempotencyKey;
    const patienceMs =
      failOverMs && this.#addresses.length > 1 ? Math.min(failOverMs, this.#timeoutMs) : this.#timeoutMs;
    return { method, path, headers, body: bytes, timeoutMs: waitMs + patienceMs, signal, hangUp };
  }
}

/** Nothing was sent, so even a call that is not safe to repeat may go to another address. */
function isRefusedConnection(error: unknown): boolean {
  return error instanceof GlassMQError && (error.cause as NodeJS.ErrnoException | undefined)?.code === "ECONNREFUSED";
}

function retryAfterMs(error: unknown): number {
  return error instanceof GlassMQError ? Number(error.problem?.retryAfterSeconds ?? 0) * 1000 : 0;
}
