import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { readOldestUnfoldedAt } from "../../db/insight/activity.ts";
import { deleteComparisons, readComparisons, readFindings, writeComparisons } from "../../db/insight/release-groups.ts";
import {
  claimRelease,
  lockRelease,
  markJudged,
  type ReleaseRow,
  readReleasesBetween,
} from "../../db/insight/releases.ts";
import { FEW_GROUPS, readActiveGroups } from "../../db/insight/series.ts";
import { readGroupsWithWork, type WatchedGroup } from "../../db/insight/watched-groups.ts";
import type { Queryable } from "../../db/session.ts";
import type { Ground } from "../ground/ground.ts";
import { touches } from "../insight/markers.ts";
import { LONGEST_REST_MS, restAfter } from "../insight/pace.ts";
import { COARSE_STEP_MS, FINEST_STEP_MS, finestStep, floorTo } from "../insight/steps.ts";
import { WATCH_MS } from "../judging/bounds.ts";
import { type Judging, judgeGroups } from "./judge-groups.ts";

/** If the series are further behind than this, missing work would look like stopped work, so nothing is judged. */
const MOST_LAG_MS = 10 * SECOND_MS;
const CLAIM_MS = MINUTE_MS;
/** In buckets. Judging a batch holds the process up, so it is small. */
const BATCH_SIZE = 2000;
/** An idle group costs about as much as this many buckets. */
const BUCKETS_PER_GROUP = 10;
/** About what a look reads of the busiest group. */
const MOST_BUCKETS = 150;

async function readBatches(db: Queryable, release: ReleaseRow, now: number): Promise<WatchedGroup[][]> {
  const step = Math.max(COARSE_STEP_MS, finestStep(release.at - WATCH_MS, now));
  const span = { step, from: floorTo(release.at - WATCH_MS, step), to: release.at + WATCH_MS };
  const work = await readActiveGroups(db, span, FINEST_STEP_MS);
  const groups = await readGroupsWithWork(db, release, [...work.keys()]);
  const batches: WatchedGroup[][] = [[]];
  let size = 0;
  for (const group of groups.filter(({ createdAt }) => createdAt < release.at + WATCH_MS)) {
    if (size >= BATCH_SIZE || batches.at(-1)?.length === FEW_GROUPS) {
      batches.push([]);
      size = 0;
    }
    batches.at(-1)?.push(group);
    size += BUCKETS_PER_GROUP + Math.min(work.get(group.id) ?? 0, MOST_BUCKETS);
  }
  return batches;
}

async function readJudging(db: Queryable, release: ReleaseRow, now: number): Promise<Judging> {
  const around = await readReleasesBetween(db, release.at - WATCH_MS, Math.min(release.at + WATCH_MS, now + 1));
  const others = around.filter(({ id }) => id !== release.id);
  const earlierIds = others.filter(({ at }) => at < release.at).map(({ id }) => id);
  const findings = earlierIds.length > 0 ? await readFindings(db, earlierIds, "regressed") : [];
  const regressed = new Set(findings.map(({ releaseId, groupId }) => `${releaseId}:${groupId}`));
  return {
    release,
    now,
    othersOf: (group) =>
      others
        .filter((other) => touches(other, group))
        .map(({ id, at, name }) => ({ at, name, regressed: regressed.has(`${id}:${group.id}`) })),
  };
}

/** A release may retire a group, so a deleted one that was in doubt is forgotten, unless it was failing. */
async function readRetiredGroupIds(db: Queryable, release: ReleaseRow): Promise<number[]> {
  const doubtful = (await readFindings(db, [release.id], "doubtful")).filter(({ deleted }) => deleted);
  if (doubtful.length === 0) return [];
  const rows = await readComparisons(
    db,
    release.id,
    doubtful.map(({ groupId }) => groupId),
  );
  return rows
    .filter(({ comparison }) => !comparison.reasons?.some(({ rate }) => rate !== undefined))
    .map(({ groupId }) => groupId);
}

/**
 * Judges a release again if that is due, stores what was found, and settles it once its watch is over.
 * With `onlyIfQuick`, a release of many groups is left to upkeep.
 */
export async function judgeRelease({ db, clock }: Ground, release: ReleaseRow, onlyIfQuick = false): Promise<void> {
  const now = clock.now();
  if (release.settled || release.at > now || release.dueAt > now) return;
  if (now - ((await readOldestUnfoldedAt(db)) ?? now) > MOST_LAG_MS) return;
  const batches = await readBatches(db, release, now);
  if (batches.length > 1 && (onlyIfQuick || !(await claimRelease(db, release.id, now, now + CLAIM_MS)))) return;
  const [judging, retired] = [await readJudging(db, release, now), await readRetiredGroupIds(db, release)];
  let [cost, watching] = [0, false];
  for (const groups of batches) {
    const judged = await judgeGroups(db, { ...judging, now: clock.now() }, groups);
    cost += judged.cost + BUCKETS_PER_GROUP * groups.length;
    watching ||= judged.watching || groups.length === 0;
    const kept = await db.transaction(async (tx) => {
      if (!(await lockRelease(tx, release))) return false;
      writeComparisons(tx, judged.rows);
      if (groups !== batches.at(-1)) return true;
      deleteComparisons(tx, release.id, retired);
      const restMs = watching ? restAfter(cost) : LONGEST_REST_MS;
      markJudged(tx, release.id, now, restMs > 0 ? clock.now() + restMs : 0, now > release.at + WATCH_MS + MINUTE_MS);
      return true;
    });
    if (!kept) return;
  }
}
