// A running process cannot set the limit of V8's young generation, only stop it from growing.
import v8 from "node:v8";

const CHECK_EVERY_MS = 100;
/** Up to Node.js 22, each half of it stops at 16 MiB. In 24 it would go on to 64. */
const SEMI_SPACE_BYTES = 15e6;

let mayGrow: boolean | undefined;

function allowGrowth(allowed: boolean): void {
  if (allowed !== mayGrow) v8.setFlagsFromString(`--semi-space-growth-factor=${allowed ? 2 : 1}`);
  mayGrow = allowed;
}

export function semiSpaceBytes(): number {
  const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  return young ? young.space_used_size + young.space_available_size : 0;
}

/** For the time that modules load, when no timer can run. */
export function holdYoungGeneration(): void {
  allowGrowth(false);
}

export function limitYoungGeneration(): void {
  const check = (): void => allowGrowth(semiSpaceBytes() < SEMI_SPACE_BYTES);
  check();
  setInterval(check, CHECK_EVERY_MS).unref();
}
