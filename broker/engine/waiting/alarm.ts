import { MINUTE_MS } from "../../../contract/limits.ts";

/** A timer for the earliest of the times that it is set to. */
export class Alarm {
  /** Infinity while it is not set. */
  private at = Number.POSITIVE_INFINITY;
  private readonly ring: (at: number) => void;
  private timer: NodeJS.Timeout | undefined;

  /** `ring` comes after a minute at the latest, so it must compare its time with the clock. */
  constructor(ring: (at: number) => void) {
    this.ring = ring;
  }

  set(at: number, inMs: number): void {
    if (at >= this.at) return;
    this.stop();
    this.at = at;
    const ring = (): void => {
      this.at = Number.POSITIVE_INFINITY;
      this.ring(at);
    };
    this.timer = setTimeout(ring, Math.min(inMs, MINUTE_MS)).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
