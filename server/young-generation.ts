// A running process cannot set the limit of V8's young generation, only stop it from growing.
import v8 from "node:v8";
import { steerFlag } from "./steer-flag.ts";

const GROWTH_FACTOR = "semi-space-growth-factor";
/** Up to Node.js 22, each half of it stops at 16 MiB. In 24 it would go on to 64. */
const SEMI_SPACE_BYTES = 15e6;

export function semiSpaceBytes(): number {
  const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  return young ? young.space_used_size + young.space_available_size : 0;
}

/** For the time that modules load, when no timer can run. */
export function holdYoungGeneration(): void {
  v8.setFlagsFromString(`--${GROWTH_FACTOR}=1`);
}

export function limitYoungGeneration(): void {
  steerFlag(GROWTH_FACTOR, () => (semiSpaceBytes() < SEMI_SPACE_BYTES ? 2 : 1));
}
