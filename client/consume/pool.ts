import type { Attempt } from "./attempt.ts";
import { type Outcome, outcomeOf, RELEASED } from "./handle.ts";

/** A pull takes what the handlers, at their recent pace, can start within this time, or more if pulls are slow. */
const SOON_MS = 100;
/** A delivery that has not started after this long goes back, for another consumer to take. */
const STALLED_MS = 1000;
/** How far one handler's time moves the average. */
const SMOOTHING = 0.1;

export interface PoolOptions {
  concurrency: number;
  batchSize: number;
  timeoutMs: number;
  run(attempt: Attempt): Promise<Outcome>;
  /** Called once for each attempt. */
  onEnd(attempt: Attempt, outcome: Outcome, now: number): void;
}

/** A bounded number of running handlers, and the few deliveries that are prefetched for them. */
export class Pool {
  /** How long the last pull took that had no need to wait. What is prefetched must last through the next one. */
  pullMs = 0;
  readonly #options: PoolOptions;
  readonly #prefetched: Attempt[] = [];
  /** With the time at which each started, oldest first. */
  readonly #running = new Map<Attempt, number>();
  readonly #stallTimer = setInterval(() => this.#releaseStalled(), STALLED_MS / 2);
  /** One timer serves all handlers: it is set for the oldest. */
  #timeoutTimer: NodeJS.Timeout | undefined;
  /** The moving average of a handler's time; unknown at first and after a stall. */
  #handlerMs: number | undefined;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  get running(): number {
    return this.#running.size;
  }

  get canStart(): boolean {
    return this.#prefetched.length > 0 && this.#running.size < this.#options.concurrency;
  }

  /** How many deliveries to pull now. It stays 0 until half of the prefetch has started, so that pulls are not tiny. */
  get room(): number {
    const { concurrency, batchSize } = this.#options;
    const soonMs = Math.min(Math.max(2 * this.pullMs, SOON_MS), STALLED_MS / 2);
    const startingSoon = this.#handlerMs === undefined ? 0 : (concurrency * soonMs) / (this.#handlerMs + 0.001);
    const prefetch = Math.min(Math.floor(startingSoon), batchSize);
    if (this.#prefetched.length > prefetch / 2) return 0;
    return Math.min(concurrency + prefetch - this.#running.size - this.#prefetched.length, batchSize);
  }

  add(attempts: Attempt[]): void {
    this.#prefetched.push(...attempts);
    if (this.#closed) this.releasePrefetched();
  }

  startNext(): void {
    if (!this.canStart) return;
    const { timeoutMs, run, onEnd } = this.#options;
    const attempt = this.#prefetched.shift() as Attempt;
    const startedAt = performance.now();
    if (attempt.lost) {
      onEnd(attempt, RELEASED, startedAt);
      return;
    }
    this.#running.set(attempt, startedAt);
    this.#timeoutTimer ??= this.#timeOutAfter(timeoutMs);
    void run(attempt).then((outcome) => {
      const now = performance.now();
      const tookMs = now - startedAt;
      this.#handlerMs = (this.#handlerMs ?? tookMs) * (1 - SMOOTHING) + tookMs * SMOOTHING;
      this.#end(attempt, outcome, now);
    });
  }

  /** Starts no more handlers, and releases what has not started. */
  close(): void {
    this.#closed = true;
    clearInterval(this.#stallTimer);
    this.releasePrefetched();
    if (this.#running.size === 0) clearTimeout(this.#timeoutTimer);
  }

  /** The messages are not at fault, so they lose no attempt. */
  abortRunning(): void {
    for (const attempt of this.#running.keys()) {
      attempt.abort(new DOMException("The consumer stopped before the handler finished.", "AbortError"));
      this.#end(attempt, RELEASED, performance.now());
    }
  }

  #timeOutAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.#timeOutOldest(), Math.ceil(ms));
  }

  /** A handler that has timed out no longer counts as running, or one that ignores its signal would count for ever. */
  #timeOutOldest(): void {
    const { timeoutMs } = this.#options;
    const reason = `The handler did not finish within ${timeoutMs} ms.`;
    const now = performance.now();
    this.#timeoutTimer = undefined;
    for (const [attempt, startedAt] of this.#running) {
      if (now < startedAt + timeoutMs) {
        this.#timeoutTimer = this.#timeOutAfter(startedAt + timeoutMs - now);
        return;
      }
      attempt.abort(new DOMException(reason, "TimeoutError"));
      this.#end(attempt, outcomeOf(`TimeoutError: ${reason}`), now);
    }
  }

  #end(attempt: Attempt, outcome: Outcome, now: number): void {
    if (!this.#running.delete(attempt)) return;
    if (this.#closed && this.#running.size === 0) clearTimeout(this.#timeoutTimer);
    this.#options.onEnd(attempt, outcome, now);
  }

  #releaseStalled(): void {
    const [next] = this.#prefetched;
    if (!next || performance.now() - next.pulledAt < STALLED_MS) return;
    this.#handlerMs = undefined;
    this.releasePrefetched();
  }

  releasePrefetched(): void {
    const now = performance.now();
    for (const attempt of this.#prefetched.splice(0)) this.#options.onEnd(attempt, RELEASED, now);
  }
}
