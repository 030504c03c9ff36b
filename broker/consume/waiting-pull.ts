import type { Granted, PullTerms } from "./claim.ts";

/** A pull that waits at least this long can rely on being woken, so it may be answered without a look of its own. */
const PATIENT_MS = 1000;

export interface PullLine {
  leave(pull: WaitingPull): void;
  /** Starts a claim if one is needed. */
  reconsider(): void;
}

/** A pull from its arrival to its answer. */
export class WaitingPull {
  readonly terms: PullTerms;
  /** Null if the group turns out to be gone. */
  readonly answer: Promise<Granted[] | null>;
  /** Whether a claim must look everywhere before it may be answered with nothing. */
  needsLook: boolean;
  overdue: boolean;
  /** Whether a claim has found its group in place. */
  sawGroup = false;
  inClaim = false;

  private readonly timer: NodeJS.Timeout | undefined;
  private readonly line: PullLine;
  private resolve!: (granted: Granted[] | null) => void;
  private reject!: (error: unknown) => void;

  constructor(terms: PullTerms, waitMs: number, line: PullLine) {
    this.terms = terms;
    this.line = line;
    this.needsLook = waitMs < PATIENT_MS;
    this.overdue = waitMs <= 0;
    this.answer = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    if (!this.overdue) this.timer = setTimeout(() => this.stopWaiting(), waitMs);
  }

  /** Takes its share of a claim. With `more`, an empty share does not mean that the group had nothing. */
  offer(granted: Granted[], more: boolean, lookedEverywhere: boolean): void {
    this.inClaim = false;
    if (!more) this.sawGroup = true;
    if (!more && lookedEverywhere) this.needsLook = false;
    if (granted.length > 0 || (this.overdue && !this.needsLook)) this.finish(granted);
  }

  stopWaiting(): void {
    this.overdue = true;
    if (this.inClaim) return;
    if (this.needsLook) this.line.reconsider();
    else this.finish([]);
  }

  /** Its caller has gone. */
  abandon(): void {
    this.needsLook = false;
    this.stopWaiting();
  }

  finish(granted: Granted[] | null): void {
    this.leave();
    this.resolve(granted);
  }

  fail(error: unknown): void {
    this.leave();
    this.reject(error);
  }

  private leave(): void {
    clearTimeout(this.timer);
    this.line.leave(this);
  }
}
