import { clearTimeout, setTimeout } from "node:timers";
import { LONGEST_TIMER_MS } from "./error.ts";

/** After the grace of `stop` or `close`, how long the broker has to answer the last requests. */
export const LAST_ANSWER_MS = 1000;

export interface Stoppable {
  stop(graceMs?: number): Promise<void>;
}

/** Waits for `work`, but no longer than `ms` if that is given. Returns whether it ended in time. */
export function endsWithin(ms: number | undefined, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = ms === undefined ? undefined : setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS), false);
    const end = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(end, end);
  });
}
