import v8 from "node:v8";

const CHECK_EVERY_MS = 100;
/** How far the heap may grow beyond what is live before it is collected. */
const GROWTH_PERCENT = { small: 100, large: 30 };
const LARGE_PROCESS_BYTES = 320e6;
/** Up to Node.js 22, each half of the young generation stops at 16 MiB. In 24 it would go on to 64. */
const SEMI_SPACE_BYTES = 15e6;

/** On Linux the size is read from a file, which a process that has run out of descriptors cannot open. */
function isLarge(): boolean {
  try {
    return process.memoryUsage.rss() >= LARGE_PROCESS_BYTES;
  } catch {
    return true;
  }
}

export function semiSpaceBytes(): number {
  const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  return young ? young.space_used_size + young.space_available_size : 0;
}

/** Keeps it from growing while modules load, when no timer can run. A running process cannot set its limit. */
export function holdYoungGeneration(): void {
  v8.setFlagsFromString("--semi-space-growth-factor=1");
}

/**
 * On a machine with much memory V8 lets garbage grow to four times the live heap, which under overload passes 500 MB.
 * A tight limit has it collect every second under load, so the limit is tight only in a large process.
 */
export function limitHeapGrowth(): void {
  let current: string | undefined;
  const check = (): void => {
    const percent = GROWTH_PERCENT[isLarge() ? "large" : "small"];
    const youngFactor = semiSpaceBytes() < SEMI_SPACE_BYTES ? 2 : 1;
    const flags = `--heap-growing-percent=${percent} --semi-space-growth-factor=${youngFactor}`;
    if (flags !== current) v8.setFlagsFromString(flags);
    current = flags;
  };
  check();
  setInterval(check, CHECK_EVERY_MS).unref();
}
