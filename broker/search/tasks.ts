import { SECOND_MS } from "../../contract/limits.ts";
import { pruneLinks } from "../../db/insight/copies.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { fillIndex } from "./fill-index.ts";

export function searchTasks(ground: Ground): UpkeepTask[] {
  let afterId = 0;
  // A link is deleted with its parent. Few outlive it, so one page at a time is enough to find them.
  async function pruneNextLinks(): Promise<boolean> {
    afterId = (await pruneLinks(ground.db, afterId, 2000)) ?? 0;
    return false;
  }
  return [
    { name: "search-index", everyMs: SECOND_MS, step: () => fillIndex(ground) },
    { name: "prune-links", everyMs: 30 * SECOND_MS, step: pruneNextLinks },
  ];
}
