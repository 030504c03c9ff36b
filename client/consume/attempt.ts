import type { FullContext, Log } from "../ground/interfaces.ts";
import { messageLog, withFields } from "../ground/log.ts";
import type { Leased } from "./channel.ts";

export interface AttemptHost {
  log: Log;
  onProgress(attempt: Attempt, value: unknown): void;
}

/** One leased delivery, from its pull to its ack. It is also the handler's context, whose parts are made on demand. */
export class Attempt implements FullContext {
  readonly leased: Leased;
  readonly leaseMs: number;
  readonly pulledAt: number;
  renewedAt: number;
  /** The broker has taken the lease back. */
  lost = false;
  /** It has its outcome, and only the ack remains. */
  ended = false;
  readonly #host: AttemptHost;
  #controller: AbortController | undefined;

  constructor(leased: Leased, leaseMs: number, now: number, host: AttemptHost) {
    this.leaseMs = leaseMs;
    this.leased = leased;
    this.pulledAt = now;
    this.renewedAt = now;
    this.#host = host;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get log(): Log {
    return withFields(messageLog(this.#host.log, this.leased), { attempt: this.leased.attempt });
  }

  get progress(): (value: unknown) => void {
    return (value) => this.#host.onProgress(this, value);
  }

  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }
}
