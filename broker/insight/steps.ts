import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import type { Range } from "../../contract/routes/range.ts";
import type { Span } from "../../db/insight/series.ts";

/** The step of buckets that are not rolled up yet. They show how long a burst lasted, which the judging needs. */
export const LIVE_STEP_MS = 2 * SECOND_MS;
export const LIVE_KEPT_MS = 2 * MINUTE_MS;
export const FINEST_STEP_MS = 10 * SECOND_MS;
export const COARSE_STEP_MS = 10 * MINUTE_MS;
export const END_OF_TIME = Number.MAX_SAFE_INTEGER;

const COARSEST = { step: HOUR_MS, keptMs: 35 * DAY_MS };

/** Every bucket is stored at each of these steps, for as long as it says. */
export const TIERS = [
  { step: FINEST_STEP_MS, keptMs: 3 * HOUR_MS },
  { step: MINUTE_MS, keptMs: DAY_MS + HOUR_MS },
  { step: COARSE_STEP_MS, keptMs: 7 * DAY_MS },
  COARSEST,
];
export const KEPT_MS = COARSEST.keptMs;

const CHART_STEPS = [FINEST_STEP_MS, ...[1, 2, 5, 10, 30, 60, 180, 360, 720].map((minutes) => minutes * MINUTE_MS)];

export function floorTo(at: number, step: number): number {
  return Math.floor(at / step) * step;
}

export function ceilTo(at: number, step: number): number {
  return Math.ceil(at / step) * step;
}

/** How much of a step is over, in hundredths. */
export function elapsedShare(from: number, step: number, now: number): number {
  return Math.min(Math.max(Math.floor(((now - from) / step) * 100) / 100, 0), 1);
}

/** The smallest stored step that still reaches back to a time. */
export function finestStep(from: number, now: number): number {
  return (TIERS.find(({ keptMs }) => now - from <= keptMs) ?? COARSEST).step;
}

/** A range cut into whole steps of `stepMs`, with the stored span that serves it best. */
export interface Grid extends Span {
  stepMs: number;
  length: number;
}

export function gridOf(from: number, to: number, now: number, mostSteps: number): Grid {
  const least = Math.max((to - from) / mostSteps, finestStep(from, now));
  const stepMs = CHART_STEPS.find((step) => step >= least) ?? ceilTo(least, DAY_MS);
  const { step } = TIERS.findLast((tier) => stepMs % tier.step === 0) ?? COARSEST;
  const edges = { from: floorTo(from, stepMs), to: ceilTo(to, stepMs) };
  return { ...edges, step, stepMs, length: (edges.to - edges.from) / stepMs };
}

/** All time from `from`, which is a multiple of `step`, in as few buckets as the tiers allow. */
export function spansSince(from: number, step: number): Span[] {
  const hour = ceilTo(from, COARSEST.step);
  return [
    { step, from, to: hour },
    { step: COARSEST.step, from: hour, to: END_OF_TIME },
  ];
}

/** The times that a query means. Nothing is charted beyond the present. */
export function rangeOf({ from, to, lastMs }: Range, now: number, defaultMs: number): { from: number; to: number } {
  if (from !== undefined && lastMs !== undefined)
    throw new Problem("invalid_request", 'Give "from" or "lastMs", not both.');
  if (from !== undefined && to !== undefined && from >= to)
    throw new Problem("invalid_request", '"from" must be before "to".', { field: "from", rule: "before_end" });
  const end = Math.min(to ?? END_OF_TIME, now + 1);
  const start = from ?? end - (lastMs ?? defaultMs);
  return { from: start, to: Math.max(end, start + 1) };
}

/** The finest step keeps the cuts that releases made. */
export function startIn(step: number, bucketAt: number): number {
  return step === FINEST_STEP_MS ? bucketAt : floorTo(bucketAt, step);
}

/** In the two smallest steps a release starts a new bucket, so that nothing from before it counts as after. */
export function bucketStart(at: number, step: number, releaseTimes: readonly number[]): number {
  const cut = step <= FINEST_STEP_MS ? releaseTimes.findLast((time) => time <= at) : undefined;
  return Math.max(floorTo(at, step), cut ?? 0);
}

export function rolledUpBefore(now: number): number {
  return floorTo(now - LIVE_KEPT_MS, FINEST_STEP_MS);
}
