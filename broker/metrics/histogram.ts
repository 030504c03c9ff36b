/** Counts times in the buckets of a Prometheus histogram. */
export class Histogram {
  /** The upper bounds of the buckets, in seconds. One more bucket takes the rest. */
  readonly bounds: readonly number[];
  readonly counts: number[];
  sumSeconds = 0;

  constructor(bounds: readonly number[]) {
    this.bounds = bounds;
    this.counts = new Array<number>(bounds.length + 1).fill(0);
  }

  add(seconds: number, times = 1): void {
    let bucket = 0;
    while (seconds > (this.bounds[bucket] ?? Number.POSITIVE_INFINITY)) bucket++;
    this.counts[bucket] = (this.counts[bucket] ?? 0) + times;
    this.sumSeconds += seconds * times;
  }
}
