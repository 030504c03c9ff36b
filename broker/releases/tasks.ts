import { SECOND_MS } from "../../contract/limits.ts";
import { readDueReleases } from "../../db/insight/releases.ts";
import { episodesTask } from "../episodes/track.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { catchUp } from "../insight/fold.ts";
import { judgeRelease } from "./judge-release.ts";

export const RELEASES_TASK = "releases";

export const JUDGE_EVERY_MS = 5 * SECOND_MS;

/** Judges the releases that nobody asks about, so that trouble which passes is still seen. */
async function judgeDueReleases(ground: Ground): Promise<boolean> {
  const now = ground.clock.now();
  const due = (await readDueReleases(ground.db, now)).filter(({ judgedAt }) => (judgedAt ?? 0) <= now - JUDGE_EVERY_MS);
  if (due.length > 0) await catchUp(ground);
  for (const release of due) await judgeRelease(ground, release);
  return false;
}

export function releaseTasks(ground: Ground): UpkeepTask[] {
  return [episodesTask(ground), { name: RELEASES_TASK, everyMs: JUDGE_EVERY_MS, step: () => judgeDueReleases(ground) }];
}
