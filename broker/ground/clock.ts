const SAMPLES = 5;
/** The clock stands still through a correction up to this size, so that a later message is not given an earlier time. */
const LONGEST_STANDSTILL_MS = 100;

/**
 * The database's clock, read without a round trip: a monotonic timer plus an offset that is measured every second.
 * The node's own wall clock plays no part once the first sample is in.
 */
export class Clock {
  private samples: number[] = [];
  private offset = Date.now() - performance.now();
  private advancedMs = 0;
  private earliest = 0;

  /** Epoch milliseconds. */
  now(): number {
    return Math.floor(Math.max(performance.now() + this.offset, this.earliest) + this.advancedMs);
  }

  /** Takes a time that the database has just told. It is a little old, so the highest recent offset is the truest. */
  observe(databaseNow: number): void {
    const elapsed = performance.now();
    const before = Math.max(elapsed + this.offset, this.earliest);
    this.samples = [...this.samples.slice(1 - SAMPLES), databaseNow - elapsed];
    this.offset = Math.max(...this.samples);
    this.earliest = before - (elapsed + this.offset) <= LONGEST_STANDSTILL_MS ? before : 0;
  }

  /** How far this machine's wall clock is ahead of the database's. */
  skewMs(): number {
    return Math.round(Date.now() - performance.now() - this.offset);
  }

  /** Lets tests skip ahead. */
  advance(ms: number): void {
    this.advancedMs += ms;
  }
}
