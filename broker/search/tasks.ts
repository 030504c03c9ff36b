import { HOUR_MS } from "../../contract/limits.ts";
import { pruneCopies } from "../../db/insight/copies.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";

export function searchTasks({ db }: Ground): UpkeepTask[] {
  let afterId = 0;
  async function pruneLinks(): Promise<boolean> {
    const last = await pruneCopies(db, afterId, 2000);
    afterId = last ?? 0;
    return last !== null;
  }
  return [{ name: "prune-links", everyMs: HOUR_MS, step: pruneLinks }];
}
