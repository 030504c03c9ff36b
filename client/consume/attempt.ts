import type { HandlerContext, Log } from "../ground/interfaces.ts";
import { messageLog, withFields } from "../ground/log.ts";
import type { Leased } from "./channel.ts";

/** One leased delivery, from its pull to its ack. It is also the handler's context, whose parts are made on demand. */
export class Attempt implements HandlerContext {
  readonly leased: Leased;
  readonly pulledAt: number;
  renewedAt: number;
  /** The broker has taken the lease back. */
  lost = false;
  /** It has its outcome, and only the ack remains. */
  ended = false;
  readonly #log: Log;
  #controller: AbortController | undefined;

  constructor(leased: Leased, now: number, log: Log) {
    this.leased = leased;
    this.pulledAt = now;
    this.renewedAt = now;
    this.#log = log;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get log(): Log {
    return withFields(messageLog(this.#log, this.leased), { attempt: this.leased.attempt });
  }

  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }
}
