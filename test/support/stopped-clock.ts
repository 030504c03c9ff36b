import { Clock } from "../../broker/ground/clock.ts";

/** Moves only when it is told to, so that a test can stand on either side of a deadline. */
export class StoppedClock extends Clock {
  private time = Date.now();

  override now() {
    return this.time;
  }

  override advance(ms: number) {
    this.time += ms;
  }
}
