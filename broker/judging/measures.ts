import type { DeadReason } from "../../contract/states.ts";
import type { Bucket } from "../../db/insight/series.ts";
import type { Totals } from "../../db/insight/totals.ts";
import { attemptsOf } from "../insight/rates.ts";
import { widthOf } from "./history.ts";
import type { Share } from "./statistics.ts";

/** A share that trouble can raise. */
export interface Measure {
  hits(totals: Totals): number;
  trials(totals: Totals): number;
  /** With enough traffic any rise is beyond chance, so one must also be at least this large. */
  leastRise: number;
}

/** A measure in one bucket. */
export interface Point extends Share {
  at: number;
  ms: number;
}

/** Failures are tested on first attempts, so that a message counts once however often it is retried or redriven. */
function firstAttemptsOf(totals: Totals): number {
  return attemptsOf(totals) - totals.retries;
}

export const FAILURES: Measure = { hits: ({ firstFailed }) => firstFailed, trials: firstAttemptsOf, leastRise: 0.005 };

export function failuresOf(fingerprint: string): Measure {
  return { ...FAILURES, hits: ({ causes }) => causes.get(fingerprint)?.firstFailed ?? 0 };
}

/** Each attempt is a chance to die, and so is each wait that ended without one. */
function chancesToDie(totals: Totals): number {
  return attemptsOf(totals) + totals.expired + totals.overflow;
}

export function deathsBy(reason: DeadReason): Measure {
  return { hits: (totals) => totals[reason], trials: chancesToDie, leastRise: 0.002 };
}

/** Buckets without trials are left out. */
export function pointsOf(measure: Measure, buckets: readonly Bucket[]): Point[] {
  const points: Point[] = [];
  for (const bucket of buckets) {
    const trials = measure.trials(bucket);
    if (trials > 0) points.push({ at: bucket.at, ms: widthOf(bucket), hits: measure.hits(bucket), trials });
  }
  return points;
}

/** The share that people are shown: of all attempts, those that failed, with this cause if one is given. */
export function shownShare(buckets: readonly Totals[], fingerprint?: string): Share {
  const share = { hits: 0, trials: 0 };
  for (const bucket of buckets) {
    share.hits += fingerprint === undefined ? bucket.failed : (bucket.causes.get(fingerprint)?.failed ?? 0);
    share.trials += attemptsOf(bucket);
  }
  return share;
}

/** Each cause's failed attempts, the most first. */
export function causesIn(buckets: readonly Totals[]): [fingerprint: string, failed: number][] {
  const counts = new Map<string, number>();
  for (const { causes } of buckets)
    if (causes.size > 0)
      for (const [fingerprint, { failed }] of causes) counts.set(fingerprint, (counts.get(fingerprint) ?? 0) + failed);
  return [...counts].sort(([, a], [, b]) => b - a);
}
