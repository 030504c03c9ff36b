import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../contract/problem.ts";

/** A little less than the client's 3 s. A write that began later could commit after the client has sent it again. */
const HOLD_MS = 2700;
const PAUSE_MS = 100;

export type Hold = <Result>(step: () => Promise<Result>) => Promise<Result>;

function mayPass(thrown: unknown): boolean {
  // Drizzle wraps errors in its own.
  const error = thrown instanceof Problem ? thrown : (thrown as Error | undefined)?.cause;
  return error instanceof Problem && (error.status === 429 || error.status === 503) && error.code !== "shutting_down";
}

/**
 * The client tries a call three times with no pause, and then drops it. So a failure that may pass is not answered at
 * once: the step runs again for as long as the client waits.
 */
export function holdFromNow(hasHungUp: () => boolean): Hold {
  const until = performance.now() + HOLD_MS;
  return async (step) => {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (!mayPass(error) || performance.now() + PAUSE_MS > until) throw error;
        await sleep(PAUSE_MS);
        if (hasHungUp()) throw error;
      }
    }
  };
}
