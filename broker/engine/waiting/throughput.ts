const WINDOW_MS = 500;
const BUSY_PER_WINDOW = 250;

/** How fast this node takes messages in, or a group hands them out. */
export class Throughput {
  /** When it last counted one. */
  lastAt = Number.NEGATIVE_INFINITY;
  private windowStart = 0;
  private inWindow = 0;
  private busyUntil = 0;

  count(messages: number): void {
    const now = performance.now();
    this.lastAt = now;
    if (now - this.windowStart > WINDOW_MS) {
      if (this.inWindow >= BUSY_PER_WINDOW) this.busyUntil = this.windowStart + 2.5 * WINDOW_MS;
      this.windowStart = now;
      this.inWindow = 0;
    }
    this.inWindow += messages;
  }

  get isBusy(): boolean {
    return performance.now() < this.busyUntil;
  }
}
