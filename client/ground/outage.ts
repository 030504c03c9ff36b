import { clearTimeout, setTimeout } from "node:timers";
import { LONGEST_TIMER_MS } from "./error.ts";
import type { Log } from "./interfaces.ts";
import { firstLine } from "./log.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
const REMINDER_MS = 60_000;

/** How long to wait after this many failures in a row. The spread keeps clients from coming back together. */
export function pauseMs(failures: number): number {
  return Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
}

/** Waits, and ends early without an error when one of the signals aborts. */
export function pause(ms: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  return new Promise((resolve) => {
    if (signals.some((signal) => signal?.aborted)) return resolve();
    const end = (): void => {
      clearTimeout(timer);
      for (const signal of signals) signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, Math.min(ms, LONGEST_TIMER_MS));
    for (const signal of signals) signal?.addEventListener("abort", end);
  });
}

/** Paces a loop that keeps failing, and logs the trouble once a minute, not once a try. */
export class Outage {
  readonly #log: Log;
  readonly #work: string;
  #failures = 0;
  #loggedAt = 0;

  constructor(log: Log, work: string) {
    this.#log = log;
    this.#work = work;
  }

  async wait(error: unknown, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    if (this.#failures++ === 0 || performance.now() - this.#loggedAt > REMINDER_MS) {
      this.#loggedAt = performance.now();
      this.#log.warn({ error: firstLine(error) }, `${this.#work} failed; trying again until it works`);
    }
    await pause(pauseMs(this.#failures), signal);
  }

  end(): void {
    if (this.#failures > 0) this.#log.info({ failures: this.#failures }, `${this.#work} works again`);
    this.#failures = 0;
  }
}
