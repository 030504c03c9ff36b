/** How far the broker's clock is ahead of the browser's. */
let offsetMs = 0;

/** Epoch milliseconds by the broker's clock, which is the one to compare its times with. The viewer's may be wrong. */
export function brokerNow(): number {
  return Date.now() + offsetMs;
}

/** The broker's clock showed `time` at some moment since `askedAt`. The offset moves no further than that requires. */
export function observeBrokerTime(time: number, askedAt: number): void {
  offsetMs = Math.max(Math.min(offsetMs, time - askedAt), time - Date.now());
}
