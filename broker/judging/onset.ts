import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { sumOf } from "../../db/insight/totals.ts";
import { attemptsOf } from "../insight/rates.ts";
import { between } from "./history.ts";
import { worstLosses } from "./losses.ts";
import { causesIn, FAILURES, failuresOf, type Measure, pointsOf, shownShare } from "./measures.ts";
import { findRise, isMaterial, type Rise } from "./rise.ts";
import { chanceOfRise, evidenceOfChange, pooled, rateOf, type Share, without } from "./statistics.ts";
import { ENOUGH_ATTEMPTS, LEAST_FAILURES } from "./symptom.ts";

/** An episode is about the failures of this much of the latest time. */
export const PRESENT_MS = 5 * MINUTE_MS;
/** A rate that deserves attention even if it has always been so. */
export const HIGH_RATE = 0.05;
export const LEAST_RATE = 0.01;

/** Every group is tested all day, so chance must be ruled out firmly. */
const CHANCE = 1e-6;
const CHANCE_AT_A_HIGH_RATE = 0.01;
const CHANCE_IN_A_MINUTE = 1e-4;
const CHANCE_FOR_A_VERSION = 1e-3;
const LEAST_RISEN_FAILURES = 10;
const MOST_CAUSES_TESTED = 8;
const NEW_VERSION_MS = 2 * MINUTE_MS;

/** What rose: all failed first attempts, those of one cause, or all failed attempts, lost leases included. */
export type Watched = { kind: "first" | "all" } | { kind: "cause"; fingerprint: string };

export function measureOf(watched: Watched): Measure {
  if (watched.kind === "all") return { hits: ({ failed }) => failed, trials: attemptsOf, leastRise: LEAST_RATE };
  return { ...(watched.kind === "cause" ? failuresOf(watched.fingerprint) : FAILURES), leastRise: LEAST_RATE };
}

export interface Onset {
  at: number;
  watched: Watched;
  /** Of the watched measure. Null if it was high from the start. */
  rise: Rise | null;
}

/** One killed consumer loses many leases at once, which is no trouble. Losing them again and again is. */
function keepsLosingLeases(present: readonly Bucket[], now: number): boolean {
  if (between(present, now - 20 * SECOND_MS, now).filter(({ lost }) => lost > 0).length >= 5) return true;
  const versions = present.flatMap(({ losses }) => losses.map(({ version }) => version));
  const losses = { rate: 0, handlerMs: 0, eventsPerMinute: 0 };
  return (worstLosses(present, { ...losses, versions }, PRESENT_MS)?.excess ?? 0) >= 1;
}

function isHigh(share: Share, chance = CHANCE_AT_A_HIGH_RATE): boolean {
  return share.hits >= LEAST_FAILURES && chanceOfRise({ hits: HIGH_RATE * 1e6, trials: 1e6 }, share) < chance;
}

/** By the share of all attempts, which is what people see, as long as several different messages failed. */
function failsOften(buckets: readonly Bucket[], total: Watched, chance: number): boolean {
  if (sumBy(buckets, measureOf(total).hits) < LEAST_FAILURES) return false;
  const lost = total.kind === "all" ? 0 : sumBy(buckets, (bucket) => bucket.lost);
  return isHigh(without(shownShare(buckets), { hits: lost, trials: lost }), chance);
}

/** Chance failures just before a release can pull the best fit ahead of it. If the release fits nearly as well, it wins. */
function startOf(rise: Rise, releaseTimes: readonly number[]): number {
  const best = evidenceOfChange(rise.before, rise.after);
  const fitting = releaseTimes.findLast((at) => {
    if (at <= rise.since) return false;
    const ahead = pooled(between(rise.points, rise.since, at));
    return evidenceOfChange(pooled([rise.before, ahead]), without(rise.after, ahead)) > best - 5;
  });
  return fitting ?? rise.since;
}

/** The clearest rise in `buckets`, against their own earlier part and `known`. Failing that, a rate that is simply high. */
export function findOnset(
  buckets: readonly Bucket[],
  known: readonly Bucket[],
  releaseTimes: readonly number[],
  now: number,
): Onset | undefined {
  const present = between(buckets, now - PRESENT_MS, now);
  const total: Watched = { kind: keepsLosingLeases(present, now) ? "all" : "first" };
  const high =
    failsOften(present, total, CHANCE_AT_A_HIGH_RATE) ||
    failsOften(between(present, now - MINUTE_MS, now), total, CHANCE_IN_A_MINUTE);
  const causes = causesIn(present).slice(0, MOST_CAUSES_TESTED);
  for (const watched of [total, ...causes.map(([fingerprint]): Watched => ({ kind: "cause", fingerprint }))]) {
    const measure = measureOf(watched);
    const rise = findRise(measure, pointsOf(measure, buckets), pooled(pointsOf(measure, known)), true);
    if (!rise || rise.before.trials < ENOUGH_ATTEMPTS) continue;
    const chance = chanceOfRise(rise.before, rise.after);
    const clear = chance < CHANCE && rise.after.hits >= LEAST_RISEN_FAILURES;
    if (clear || (high && watched === total && chance < CHANCE_AT_A_HIGH_RATE && !isHigh(rise.before)))
      return { at: startOf(rise, releaseTimes), watched, rise };
  }
  const points = high ? pointsOf(measureOf(total), buckets) : [];
  // It goes back to the first failure only if the rate has been about this high all along.
  const allAlong = rateOf(pooled(points)) >= rateOf(pooled(between(points, now - PRESENT_MS, now))) / 2;
  const first = points.find(({ at, hits }) => hits > 0 && (allAlong || at >= now - PRESENT_MS));
  return first && { at: first.at, watched: total, rise: null };
}

/** The version that fails clearly more than those beside it, or that had only just replaced them. */
export function blamedVersion(before: readonly Bucket[], during: readonly Bucket[], startedAt: number): string | null {
  const [earlier, later] = [sumOf(before), sumOf(during)];
  const [worst] = [...later.versions].sort(([, a], [, b]) => b.failed - a.failed);
  if (!worst || worst[0] === null) return null;
  const [version, { failed, attempts }] = worst;
  const own = { hits: failed, trials: attempts };
  const beside = without({ hits: later.failed, trials: attemptsOf(later) }, own);
  const failsMore = (others: Share): boolean =>
    isMaterial(FAILURES, rateOf(others), rateOf(own)) && chanceOfRise(others, own) < CHANCE_FOR_A_VERSION;
  if (failsMore(beside)) return version;
  const ran = earlier.versions.get(version);
  const isNew = (ran?.firstAt ?? startedAt) >= startedAt - NEW_VERSION_MS;
  const replaced = attemptsOf(earlier) > (ran?.attempts ?? 0);
  return isNew && replaced && (beside.trials < ENOUGH_ATTEMPTS || rateOf(beside) < rateOf(own) / 2) ? version : null;
}
