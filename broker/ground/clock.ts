const SAMPLES = 5;

/**
 * The database's clock, read without a round trip: a monotonic timer plus an offset that is measured every second.
 * The node's own wall clock plays no part once the first sample is in.
 */
export class Clock {
  private samples: number[] = [];
  private offset = Date.now() - performance.now();
  private advancedMs = 0;

  /** Epoch milliseconds. */
  now(): number {
    return Math.floor(performance.now() + this.offset + this.advancedMs);
  }

  /** Takes a time that the database has just told. It is a little old, so the highest recent offset is the truest. */
  observe(databaseNow: number): void {
    this.samples = [...this.samples.slice(1 - SAMPLES), databaseNow - performance.now()];
    this.offset = Math.max(...this.samples);
  }

  /** How far this machine's wall clock is ahead of the database's. */
  skewMs(): number {
    return Math.round(Date.now() - performance.now() - this.offset);
  }

  /** Lets tests and simulations skip ahead. */
  advance(ms: number): void {
    this.advancedMs += ms;
  }
}
