import type { Granted, PullTerms } from "../claims/terms.ts";
import type { Waiter } from "./waiter.ts";

/** A pull that waits at least this long can rely on being woken, so it may end without a last look at the tables. */
const LONG_WAIT_MS = 1000;

/** A pull from its arrival to its answer. */
export class WaitingPull implements Waiter {
  readonly terms: PullTerms;
  /** Null if the group turns out to be gone. */
  readonly answer: Promise<Granted[] | null>;
  sawGroup = false;
  inClaim = false;
  timeIsUp: boolean;
  done = false;

  /** Whether it may be answered with nothing only after a look has shown that there is nothing. */
  private needsLook: boolean;
  private readonly timer: NodeJS.Timeout | undefined;
  private readonly onChange: (pull: WaitingPull) => void;
  private resolve!: (granted: Granted[] | null) => void;
  private reject!: (error: unknown) => void;

  constructor(terms: PullTerms, waitMs: number, onChange: (pull: WaitingPull) => void) {
    this.terms = terms;
    this.onChange = onChange;
    this.needsLook = waitMs < LONG_WAIT_MS;
    this.timeIsUp = waitMs <= 0;
    this.answer = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    if (!this.timeIsUp) this.timer = setTimeout(() => this.stopWaiting(), waitMs);
  }

  beginClaim(): PullTerms {
    this.inClaim = true;
    return this.terms;
  }

  offer(granted: Granted[], isAll: boolean): void {
    this.inClaim = false;
    if (granted.length > 0 || (this.timeIsUp && (isAll || !this.needsLook))) this.finish(granted);
  }

  stopWaiting(): void {
    this.timeIsUp = true;
    if (this.inClaim || this.needsLook) this.onChange(this);
    else this.finish([]);
  }

  /** Its caller has gone. A claim that is under way may still grant it deliveries. */
  abandon(): void {
    this.needsLook = false;
    this.stopWaiting();
  }

  finish(granted: Granted[] | null): void {
    this.end();
    this.resolve(granted);
  }

  fail(error: unknown): void {
    this.end();
    this.reject(error);
  }

  private end(): void {
    clearTimeout(this.timer);
    this.done = true;
    this.onChange(this);
  }
}
