import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { floorTo, LIVE_STEP_MS } from "../insight/steps.ts";
import { between, levelsAt } from "./history.ts";
import type { Measure, Point } from "./measures.ts";
import type { Observation } from "./observation.ts";
import { findRecovery, findRise, isMaterial, isSurelyMaterial, outlasts, outlastsQuietly, type Rise } from "./rise.ts";
import { chanceOfRise, pooled, rateOf, type Share } from "./statistics.ts";
import { EARLY_MS } from "./symptom.ts";
import { RECENT_MS, type Usual } from "./usual.ts";

/** A rise from the release on is one test. One from any later moment is the best of many, so it must be clearer. */
const CHANCE_FROM_RELEASE = 1e-3;
const CHANCE_FROM_ANY_MOMENT = 1e-5;
const CHANCE_OF_DOUBT = 0.05;
const LEAST_HITS = 5;
const HITS_THAT_NEED_NO_WAIT = 10;
const RECOVERY_EVIDENCE = 5;

const LATE_MS = 3 * MINUTE_MS;
const EARLY_PATIENCE_MS = 20 * SECOND_MS;
const LATE_PATIENCE_MS = 50 * SECOND_MS;
const MOST_PATIENCE_MS = 80 * SECOND_MS;
/** Over the whole watch buckets are wide, so bursts are left out by number. */
const BURSTS_IN_A_WATCH = 20;
const ONE_BATCH_MS = 10 * SECOND_MS;
const IDLE_MS = 4 * SECOND_MS;

export interface JudgedRise extends Rise {
  finding: "regressed" | "doubtful";
  /** The rate was about as high just before the release. */
  beganBefore: boolean;
  /** When it fell back, if it has. */
  until?: number;
}

/** How long a burst may last and still be one that a deploy or a normal day brings. */
function patienceMs(
  { releasedAt, now, closed, baseline }: Observation,
  { burstMs }: Usual,
  rise: Rise,
  fatal: boolean,
): number {
  const early = rise.since - releasedAt < EARLY_MS;
  const plain = rise.after.hits >= HITS_THAT_NEED_NO_WAIT || rateOf(rise.after) >= 0.5;
  // A group that did all its work in one batch has shown no pace to wait by.
  const urgent =
    early && plain && ((fatal && rateOf(rise.after) >= 5 * rateOf(rise.before)) || baseline.activeMs < ONE_BATCH_MS);
  const least = urgent ? 0 : early ? EARLY_PATIENCE_MS : LATE_PATIENCE_MS;
  const patience = Math.min(Math.max(least, 2 * burstMs), MOST_PATIENCE_MS);
  return closed ? Math.min(patience, floorTo((now - releasedAt) / 2, LIVE_STEP_MS)) : patience;
}

/** The group has run out of work, and most of what it did since the release was part of the rise. */
function endedFailing({ now, history, buckets, baseline }: Observation, rise: Rise, all: Point[]): boolean {
  const last = buckets.at(-1);
  if (!last || now - Math.max(last.at, last.lastAnswerAt) < IDLE_MS || levelsAt(history, now).due > 0) return false;
  // Under steady traffic, failures in one moment are the handlers that a shutdown cut short.
  const spread = rise.points.filter(({ hits }) => hits > 0).length >= 3 || !baseline.traffic?.low;
  return spread && rise.after.hits >= HITS_THAT_NEED_NO_WAIT && rise.after.trials >= pooled(all).trials / 2;
}

function isBeyondChance(measure: Measure, { since, before, after }: Rise, all: Point[]): boolean {
  const isOneTest =
    after.trials >= 0.8 * pooled(all).trials && (before.hits === 0 || (all.at(-1)?.at ?? 0) - since < RECENT_MS);
  const chance = isOneTest ? CHANCE_FROM_RELEASE : CHANCE_FROM_ANY_MOMENT;
  return after.hits >= LEAST_HITS && isSurelyMaterial(measure, before, after) && chanceOfRise(before, after) < chance;
}

function beganBefore({ calm, lately }: Usual, rise: Rise, all: Point[]): boolean {
  const rate = rateOf(rise.after);
  return (
    rateOf(lately) >= 0.4 * rate && rateOf(pooled(all)) >= 0.5 * rate && chanceOfRise(calm, lately) < CHANCE_OF_DOUBT
  );
}

/** Over a long watch, drift and chance would sooner or later beat a baseline that was low by luck. */
function generous(usual: Usual): Usual {
  const raised = ({ hits, trials }: Share): Share => ({
    hits: Math.min(Math.round(hits + 1.5 * Math.sqrt(hits)), trials),
    trials,
  });
  return { ...usual, calm: raised(usual.calm), all: raised(usual.all) };
}

/**
 * Tests one measure against its usual rate, over the last minutes and over the whole watch. `all` are its points since
 * the release, and `fatal` says that each hit is a dead letter.
 */
export function checkRise(
  seen: Observation,
  measure: Measure,
  measured: Usual,
  all: Point[],
  fatal: boolean,
): JudgedRise | undefined {
  const usual = seen.now - seen.releasedAt > LATE_MS ? generous(measured) : measured;
  const width = all.at(-1)?.ms ?? 0;
  const recent = between(all, seen.now - Math.max(RECENT_MS, 2 * width), seen.now);
  const endOf = ({ points, before }: Rise): number | undefined =>
    findRecovery(measure, points, rateOf(before), RECOVERY_EVIDENCE)?.[0]?.at;
  const goesOn = (rise: Rise): boolean => endOf(rise) === undefined;
  const judged = (rise: Rise, finding: JudgedRise["finding"]): JudgedRise => {
    const before = beganBefore(usual, rise, all);
    return { ...rise, beganBefore: before, finding: before ? "doubtful" : finding };
  };

  // A calm time since the release adds to a short baseline, but never lowers it.
  const earlier = pooled(all.slice(0, all.length - recent.length));
  const wasCalm = !isMaterial(measure, rateOf(usual.calm), rateOf(earlier), 0.5);
  const hits = Math.max(earlier.hits, Math.round(rateOf(usual.calm) * earlier.trials));
  const lately = findRise(measure, recent, wasCalm ? pooled([usual.calm, { ...earlier, hits }]) : usual.calm);
  const clear = lately !== undefined && isBeyondChance(measure, lately, all);
  if (clear) {
    // Buckets of a minute or more cannot show how long a burst lasted.
    const patience = width >= MINUTE_MS ? 0 : patienceMs(seen, usual, lately, fatal);
    if (patience === 0) return { ...judged(lately, "regressed"), until: endOf(lately) };
    if (
      goesOn(lately) &&
      (outlasts(measure, lately, patience) || (usual.burstMs === 0 && endedFailing(seen, lately, all)))
    )
      return judged(lately, "regressed");
  }
  const overall = recent.length < all.length ? findRise(measure, all, usual.all) : lately;
  if (overall && overall !== lately && isBeyondChance(measure, overall, all) && goesOn(overall)) {
    const patience = patienceMs(seen, usual, overall, false);
    if (outlasts(measure, overall, patience, BURSTS_IN_A_WATCH) || outlastsQuietly(measure, overall))
      return judged(overall, "regressed");
  }
  if (clear && goesOn(lately)) return judged(lately, "doubtful");
  const whole = pooled(all);
  const suspicious =
    isMaterial(measure, rateOf(usual.all), rateOf(whole)) && chanceOfRise(usual.all, whole) < CHANCE_OF_DOUBT;
  if (!overall || !suspicious || !goesOn(overall)) return undefined;
  // With so little evidence the best moment is chance, so the doubt starts at the first hit.
  return judged({ ...overall, since: all.find((point) => point.hits > 0)?.at ?? overall.since }, "doubtful");
}
