import { setTimeout as sleep } from "node:timers/promises";

/** Polls, and says whether the condition came true in time. */
export async function until(
  condition: () => boolean | Promise<boolean>,
  timeoutMs: number,
  everyMs = 20,
): Promise<boolean> {
  for (const end = performance.now() + timeoutMs; !(await condition()); await sleep(everyMs)) {
    if (performance.now() > end) return false;
  }
  return true;
}
