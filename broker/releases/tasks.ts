import { SECOND_MS } from "../../contract/limits.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { settleNextRelease } from "./settle.ts";

export function releaseTasks(ground: Ground): UpkeepTask[] {
  return [{ name: "releases", everyMs: 30 * SECOND_MS, step: () => settleNextRelease(ground) }];
}
