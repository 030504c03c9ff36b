import v8 from "node:v8";

const CHECK_EVERY_MS = 100;
/** How far the heap may grow beyond what is live before it is collected, from the size of the process at which that holds. */
const STEPS = [
  { fromBytes: 380e6, percent: 15 },
  { fromBytes: 320e6, percent: 40 },
  { fromBytes: 0, percent: 100 },
];

/**
 * On a machine with much memory V8 lets garbage grow to four times the live heap, which under overload passes 500 MB.
 * A tight limit has it collect every second under load, so the limit tightens only as the process grows.
 */
export function limitHeapGrowth(): void {
  let current: number | undefined;
  const check = (): void => {
    const bytes = process.memoryUsage.rss();
    const percent = STEPS.find(({ fromBytes }) => bytes >= fromBytes)?.percent;
    if (percent !== current) v8.setFlagsFromString(`--heap-growing-percent=${percent}`);
    current = percent;
  };
  check();
  setInterval(check, CHECK_EVERY_MS).unref();
}
