import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { between } from "./history.ts";
import { type Measure, type Point, pointsOf, shownShare } from "./measures.ts";
import { isMaterial } from "./rise.ts";
import { chanceOfRise, NO_TRIALS, pooled, rateOf, type Share } from "./statistics.ts";

const BURST_CHANCE = 0.001;
const LATELY_MS = 20 * SECOND_MS;
/** A quiet group has few trials in that time, so it is looked at further back, by each of these. */
const LATELY_TRIALS = [6, 30];
/** How far back a rise is looked for at the finest step, and so the time in which bursts are added up. */
export const RECENT_MS = 2 * MINUTE_MS;

/** How one measure behaved before a release. */
export interface Usual {
  /** With the bursts left out, so that an earlier outage hides nothing. */
  calm: Share;
  all: Share;
  /** Just before the release. */
  lately: Share;
  /** The most time that bursts took in any `RECENT_MS`. */
  burstMs: number;
  /** The calm rate among all attempts, retries included. */
  shownRate: number;
}

function standsOut(measure: Measure, point: Point, calm: Share): boolean {
  return isMaterial(measure, rateOf(calm), rateOf(point)) && chanceOfRise(calm, point) < BURST_CHANCE;
}

/** The points that stand out from the rest. Leaving some out lowers the rest, which may reveal more. */
function burstsIn(measure: Measure, points: readonly Point[]): Point[] {
  let bursts: Point[] = [];
  for (let round = 0; round < 4; round++) {
    const known = new Set(bursts);
    const calm = pooled(points.filter((point) => !known.has(point)));
    const found = points.filter((point) => standsOut(measure, point, calm));
    if (found.length === bursts.length) break;
    bursts = found;
  }
  return bursts;
}

function latelyOf(points: readonly Point[], end: number, trials: number): Share {
  let lately = NO_TRIALS;
  for (const point of points.toReversed()) {
    if (lately.trials >= trials && point.at < end - LATELY_MS) break;
    lately = pooled([lately, point]);
  }
  return lately;
}

export function usualOf(measure: Measure, buckets: readonly Bucket[], end: number, fingerprint?: string): Usual {
  const points = pointsOf(measure, buckets);
  const bursts = burstsIn(measure, points);
  const burstTimes = new Set(bursts.map(({ at }) => at));
  const isCalm = ({ at }: { at: number }): boolean => !burstTimes.has(at);
  return {
    calm: pooled(points.filter(isCalm)),
    all: pooled(points),
    lately: LATELY_TRIALS.map((trials) => latelyOf(points, end, trials)).reduce((a, b) =>
      rateOf(a) > rateOf(b) ? a : b,
    ),
    burstMs: Math.max(0, ...bursts.map(({ at }) => sumBy(between(bursts, at, at + RECENT_MS), ({ ms }) => ms))),
    shownRate: rateOf(shownShare(buckets.filter(isCalm), fingerprint)),
  };
}
