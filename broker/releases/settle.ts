import { MINUTE_MS } from "../../contract/limits.ts";
import { readUnsettledRelease, settleRelease } from "../../db/insight/releases.ts";
import type { Ground } from "../ground/ground.ts";
import { catchUp } from "../insight/fold.ts";
import { scopeOfTopics } from "../insight/scope.ts";
import { compareGroups, WATCH_MS } from "./compare.ts";

/** Keeps the comparisons of a release whose watch is over, since the buckets that they come from will be pruned. */
export async function settleNextRelease(ground: Ground): Promise<boolean> {
  const now = ground.clock.now();
  const release = await readUnsettledRelease(ground.db, now - WATCH_MS - MINUTE_MS);
  if (!release) return false;
  await catchUp(ground);
  const { groups } = await scopeOfTopics(ground, release.topics);
  const watched = [...groups.values()].filter(({ createdAt }) => createdAt < release.at + WATCH_MS);
  const comparisons = await ground.db.snapshot((view) => compareGroups(view, release, watched, now));
  const active = comparisons.filter(
    ({ comparison: { before, after } }) => before.attempts + after.attempts + before.backlog + after.backlog > 0,
  );
  await ground.db.transaction((tx) => settleRelease(tx, release.id, active));
  return true;
}
