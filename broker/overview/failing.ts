import { DAY_MS } from "../../contract/limits.ts";
import type { ReleaseRow } from "../../db/insight/releases.ts";
import { readReleasesBetween } from "../../db/insight/releases.ts";
import { type Bucket, readBuckets } from "../../db/insight/series.ts";
import type { Queryable } from "../../db/session.ts";
import { attemptsOf, byGroup, failureRate, type Outcomes } from "../insight/rates.ts";
import { COARSE_STEP_MS, END_OF_TIME, FINEST_STEP_MS, floorTo } from "../insight/steps.ts";
import { WATCH_MS } from "../releases/compare.ts";
import { touches } from "../releases/markers.ts";
import { findOnset, worstVersion } from "./onset.ts";
import type { Vitals } from "./vitals.ts";

const LEAST_FAILURES = 3;
const WORTH_A_LOOK = 0.01;
/** A rate that deserves attention even if it has always been so. */
const HIGH_RATE = 0.05;
const MOST_STUDIED = 20;

export interface Failing {
  vitals: Vitals;
  since: number;
  rate: number;
  rateBefore: number | null;
  release: ReleaseRow | undefined;
  version: string | null;
}

function presentRate({ recent, latest }: Vitals): number {
  return Math.max(...[recent, latest].map((tally) => (tally.failed >= LEAST_FAILURES ? failureRate(tally) : 0)));
}

/** Whether the last minute had far fewer failures than that rate would give. */
function hasRecovered(latest: Outcomes, rate: number): boolean {
  const expected = attemptsOf(latest) * rate;
  return expected >= 10 && latest.failed < expected / 4;
}

function study(vitals: Vitals, buckets: readonly Bucket[], releases: readonly ReleaseRow[], now: number): Failing[] {
  const onset = findOnset(buckets);
  const rate = onset ? failureRate(onset.after) : failureRate(vitals.recent);
  if ((!onset && rate < HIGH_RATE) || hasRecovered(vitals.latest, rate)) return [];
  const since = onset?.at ?? buckets.reduce((first, { at, failed }) => (failed > 0 ? Math.min(first, at) : first), now);
  // A release in the middle of a bucket is suspect too, unless the failures began before it.
  const release = releases.findLast(
    ({ at }) =>
      at > since - WATCH_MS &&
      (at <= since ||
        (at < since + (now - since > WATCH_MS ? COARSE_STEP_MS : FINEST_STEP_MS) &&
          !buckets.some((bucket) => bucket.at === at))),
  );
  const version = worstVersion(buckets.filter(({ at }) => at >= since - WATCH_MS));
  const rateBefore = onset ? failureRate(onset.before) : null;
  return [{ vitals, since: Math.max(since, release?.at ?? 0), rate, rateBefore, release, version }];
}

/** Groups whose failure rate rose and has not come back, or is high. The worst are traced back through a day. */
export async function findFailing(db: Queryable, all: readonly Vitals[], now: number): Promise<Failing[]> {
  const suspects = all
    .filter((vitals) => presentRate(vitals) >= WORTH_A_LOOK)
    .sort((a, b) => presentRate(b) - presentRate(a));
  if (suspects.length === 0) return [];
  const studiedIds = suspects.slice(0, MOST_STUDIED).map(({ group }) => group.id);
  const fineFrom = floorTo(now - WATCH_MS, COARSE_STEP_MS);
  const [coarse, fine, releases] = await Promise.all([
    readBuckets(db, studiedIds, [{ step: COARSE_STEP_MS, from: fineFrom - DAY_MS, to: fineFrom }], false),
    readBuckets(db, studiedIds, [{ step: FINEST_STEP_MS, from: fineFrom, to: END_OF_TIME }], true),
    readReleasesBetween(db, fineFrom - DAY_MS, now + 1),
  ]);
  const history = byGroup([...coarse, ...fine]);
  return suspects.flatMap((vitals) => {
    const touching = releases.filter((release) => touches(release, vitals.group.topicName));
    return study(vitals, history.get(vitals.group.id) ?? vitals.minutes, touching, now);
  });
}
