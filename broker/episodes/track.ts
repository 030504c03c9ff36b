import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { byGroup, chunked, sumBy } from "../../contract/lists.ts";
import { readEpisodesSince, readTroubledGroups, tryLockEpisodes, writeEpisodes } from "../../db/insight/episodes.ts";
import { readReleasesBetween } from "../../db/insight/releases.ts";
import { type Bucket, readBuckets, readCounterSums } from "../../db/insight/series.ts";
import { readWatchedGroupsById } from "../../db/insight/watched-groups.ts";
import type { Queryable, Transaction } from "../../db/session.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { touches } from "../insight/markers.ts";
import { restAfter } from "../insight/pace.ts";
import { attemptsOf, failureRate } from "../insight/rates.ts";
import { COARSE_STEP_MS, END_OF_TIME, FINEST_STEP_MS, floorTo } from "../insight/steps.ts";
import { WATCH_MS } from "../judging/bounds.ts";
import { detailedFrom, type Episode, trackEpisodes } from "../judging/episodes.ts";
import { LEAST_RATE, PRESENT_MS } from "../judging/onset.ts";
import { LEAST_FAILURES } from "../judging/symptom.ts";

export const EPISODES_TASK = "episodes";

const GROUPS_AT_ONCE = 20;
const SCREENED_AT_ONCE = 100;
const SCREEN_STEP_MS = 30 * SECOND_MS;
/** A group with fewer attempts in the last half hour is compared with its last day. */
const QUIET_ATTEMPTS = 200;

/** The groups worth a close look: those in an episode, and those whose failures were not rare at some recent time. */
async function readSuspects(db: Queryable, now: number): Promise<number[]> {
  const span = { step: FINEST_STEP_MS, from: floorTo(now - PRESENT_MS, SCREEN_STEP_MS), to: END_OF_TIME };
  const troubled = await readTroubledGroups(db, span, LEAST_FAILURES);
  const suspects = new Set(troubled.filter(({ open }) => open).map(({ id }) => id));
  const others = troubled.filter(({ open }) => !open).map(({ id }) => id);
  for (const ids of chunked(others, SCREENED_AT_ONCE)) {
    for (const sums of await readCounterSums(db, ids, span, SCREEN_STEP_MS))
      if (failureRate(sums) >= LEAST_RATE) suspects.add(sums.groupId);
  }
  return [...suspects];
}

async function readHistories(tx: Transaction, ids: readonly number[], now: number): Promise<Map<number, Bucket[]>> {
  const [from, fineFrom] = [floorTo(now - WATCH_MS, COARSE_STEP_MS), detailedFrom(now)];
  const recent = await readBuckets(tx, ids, [
    { step: MINUTE_MS, from, to: fineFrom },
    { step: FINEST_STEP_MS, from: fineFrom, to: END_OF_TIME },
  ]);
  const earlier = byGroup(recent.filter(({ at }) => at < now - PRESENT_MS));
  const quiet = ids.filter((id) => sumBy(earlier.get(id) ?? [], attemptsOf) < QUIET_ATTEMPTS);
  const day =
    quiet.length > 0 ? await readBuckets(tx, quiet, [{ step: COARSE_STEP_MS, from: from - DAY_MS, to: from }]) : [];
  return byGroup([...day, ...recent].sort((a, b) => a.at - b.at));
}

/** Resolves to the number of buckets that it read. */
async function trackGroups(tx: Transaction, ids: readonly number[], now: number): Promise<number> {
  if (!(await tryLockEpisodes(tx))) return 0;
  const [groups, histories] = [await readWatchedGroupsById(tx, ids), await readHistories(tx, ids, now)];
  const oldest = Math.min(now - WATCH_MS, ...[...histories.values()].map((buckets) => buckets[0]?.at ?? now));
  const stored = byGroup(await readEpisodesSince(tx, ids, oldest));
  const releases = await readReleasesBetween(tx, now - WATCH_MS, now + 1);
  const changed = groups.flatMap((group) => {
    const rows = stored.get(group.id) ?? [];
    const episodes = rows.map(({ detail }) => JSON.parse(detail) as Episode);
    const releaseTimes = releases.filter((release) => touches(release, group)).map(({ at }) => at);
    trackEpisodes(episodes, { buckets: histories.get(group.id) ?? [], releaseTimes }, now + 1);
    return episodes
      .map((episode, index) => ({
        ...episode,
        id: rows[index]?.id ?? null,
        groupId: group.id,
        detail: JSON.stringify(episode),
      }))
      .filter(({ detail }, index) => detail !== rows[index]?.detail);
  });
  writeEpisodes(tx, changed);
  return sumBy([...histories.values()], ({ length }) => length);
}

/** Opens, follows and ends episodes. With no failures anywhere, a step is one query. */
export function episodesTask({ db, clock }: Ground): UpkeepTask {
  let dueAt = 0;
  async function step(): Promise<boolean> {
    if (clock.now() < dueAt) return false;
    let buckets = 0;
    for (const ids of chunked(await readSuspects(db, clock.now()), GROUPS_AT_ONCE))
      buckets += await db.transaction((tx) => trackGroups(tx, ids, clock.now()));
    const restMs = restAfter(buckets);
    dueAt = restMs > 0 ? clock.now() + restMs : 0;
    return false;
  }
  return { name: EPISODES_TASK, everyMs: 3 * SECOND_MS, step };
}
