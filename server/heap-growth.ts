import { steerFlag } from "./steer-flag.ts";

/** How far the heap may grow beyond what is live before it is collected. */
const GROWTH_PERCENT = { small: 100, large: 30 };
const LARGE_PROCESS_BYTES = 320e6;

/** On Linux the size is read from a file, which a process that has run out of descriptors cannot open. */
function isLarge(): boolean {
  try {
    return process.memoryUsage.rss() >= LARGE_PROCESS_BYTES;
  } catch {
    return true;
  }
}

/**
 * On a machine with much memory V8 lets garbage grow to four times the live heap, which under overload passes 500 MB.
 * A tight limit has it collect every second under load, so the limit is tight only in a large process.
 */
export function limitHeapGrowth(): void {
  steerFlag("heap-growing-percent", () => GROWTH_PERCENT[isLarge() ? "large" : "small"]);
}
