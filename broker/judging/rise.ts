import { MINUTE_MS } from "../../contract/limits.ts";
import type { Measure, Point } from "./measures.ts";
import { chanceOfRise, evidenceOfChange, pooled, rateOf, type Share, without } from "./statistics.ts";

const LEAST_HITS = 3;
/** A rise of this much matters even if the rate has not doubled. */
const LARGE_RISE = 0.15;
const QUIET_TRIALS_A_MINUTE = 60;
/** The most minutes that a passing burst can touch. */
const MINUTES_OF_BURSTS = 3;

/** A rate that was higher from some moment until the last point. */
export interface Rise {
  since: number;
  before: Share;
  after: Share;
  /** From `since` on. */
  points: Point[];
}

/** Whether a rise is large enough to matter. `part` asks for only that part of the usual size. */
export function isMaterial({ leastRise }: Measure, before: number, after: number, part = 1): boolean {
  return after - before >= part * Math.max(leastRise, Math.min(before, LARGE_RISE));
}

/** The best of many moments is higher by luck, so most of a material rise must remain at the low end of what it could be. */
export function isSurelyMaterial(measure: Measure, before: Share, { hits, trials }: Share): boolean {
  const doubt = 2 * Math.sqrt(hits * (1 - rateOf({ hits, trials })));
  return isMaterial(measure, rateOf(before), (hits - doubt) / trials, 0.75);
}

/**
 * The moment at which a material rise best explains the points. They are compared with `known`, and with
 * `countEarlier` also with those of them that came before that moment.
 */
export function findRise(measure: Measure, points: Point[], known: Share, countEarlier = false): Rise | undefined {
  const all = countEarlier ? pooled([known, ...points]) : known;
  const after = { hits: 0, trials: 0 };
  let best: (Omit<Rise, "points"> & { index: number }) | undefined;
  let bestEvidence = 0;
  for (let index = points.length - 1; index >= 0; index--) {
    const point = points[index] as Point;
    after.hits += point.hits;
    after.trials += point.trials;
    if (point.hits === 0 || after.hits < LEAST_HITS) continue;
    const before = countEarlier ? without(all, after) : known;
    if (before.trials === 0 || !isMaterial(measure, rateOf(before), rateOf(after))) continue;
    const evidence = evidenceOfChange(before, after);
    if (evidence > bestEvidence)
      [best, bestEvidence] = [{ since: point.at, before, after: { ...after }, index }, evidence];
  }
  return best && { since: best.since, before: best.before, after: best.after, points: points.slice(best.index) };
}

/** Whether the rate is still higher when its worst `ms`, and at least its worst `count` points, are left out. */
export function outlasts(measure: Measure, { before, points }: Rise, ms: number, count = 0): boolean {
  let [leftOutMs, leftOut] = [0, 0];
  const rest = { hits: 0, trials: 0 };
  for (const point of points.toSorted((a, b) => rateOf(b) - rateOf(a))) {
    if (leftOutMs < ms || leftOut < count) [leftOutMs, leftOut] = [leftOutMs + point.ms, leftOut + 1];
    else [rest.hits, rest.trials] = [rest.hits + point.hits, rest.trials + point.trials];
  }
  return rest.hits >= 2 && isMaterial(measure, rateOf(before), rateOf(rest), 0.5) && chanceOfRise(before, rest) < 0.01;
}

/** A quiet group fails one message at a time, so its worst points are all its hits. Its worst minutes are left out instead. */
export function outlastsQuietly(measure: Measure, rise: Rise): boolean {
  const minutes: Point[] = [];
  for (const point of rise.points) {
    const last = minutes.at(-1);
    if (last && point.at < last.at + MINUTE_MS) Object.assign(last, pooled([last, point]));
    else minutes.push({ ...point, ms: MINUTE_MS });
  }
  const isQuiet = rise.after.trials <= QUIET_TRIALS_A_MINUTE * minutes.length;
  return isQuiet && outlasts(measure, { ...rise, points: minutes }, MINUTES_OF_BURSTS * MINUTE_MS);
}

/** The points from the moment at which the rate clearly fell back to about `usualRate`, if it did. */
export function findRecovery(
  measure: Measure,
  points: Point[],
  usualRate: number,
  leastEvidence: number,
): Point[] | undefined {
  const all = pooled(points);
  const after = { hits: 0, trials: 0 };
  let [bestIndex, bestEvidence] = [0, leastEvidence];
  for (let index = points.length - 1; index > 0; index--) {
    const point = points[index] as Point;
    after.hits += point.hits;
    after.trials += point.trials;
    if (rateOf(after) >= rateOf(all)) continue;
    const evidence = evidenceOfChange(without(all, after), after);
    if (evidence > bestEvidence && !isMaterial(measure, usualRate, rateOf(after)))
      [bestIndex, bestEvidence] = [index, evidence];
  }
  return bestIndex > 0 ? points.slice(bestIndex) : undefined;
}

/** The points since the rate last fell clearly, but stayed above `usualRate`. A recovery must stand out from these. */
export function sinceLastFall(measure: Measure, points: Point[], usualRate: number, leastEvidence: number): Point[] {
  const fallen = findRecovery(measure, points, 1, leastEvidence);
  if (!fallen || !isMaterial(measure, usualRate, rateOf(pooled(fallen)))) return points;
  return sinceLastFall(measure, fallen, usualRate, leastEvidence);
}
