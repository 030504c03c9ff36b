import { MINUTE_MS } from "../../contract/limits.ts";
import type { Span } from "../../db/insight/series.ts";
import { attemptsOf } from "../insight/rates.ts";
import { ceilTo, FINEST_STEP_MS, finestStep, floorTo } from "../insight/steps.ts";
import { between, type History, sumBetween } from "./history.ts";
import { DEPLOY_MS, ENOUGH_ATTEMPTS } from "./symptom.ts";

/** How far a release looks back, and how long it is watched. */
export const WATCH_MS = 30 * MINUTE_MS;
/** The checks need this much of the latest time in small steps. */
const DETAILED_MS = 6 * MINUTE_MS;
export const LATE_MARKER_MS = 2 * MINUTE_MS;

export interface Marker {
  at: number;
  name: string;
}

/**
 * The stored buckets from a release until `to`. Those long before `judgedFrom` are read by the minute, except where
 * another release could have shipped together with it.
 */
export function spansAfter(releasedAt: number, judgedFrom: number, to: number, now: number): Span[] {
  const step = finestStep(releasedAt - WATCH_MS, now);
  const [minutesFrom, minutesTo] = [
    ceilTo(releasedAt + DEPLOY_MS, MINUTE_MS),
    floorTo(judgedFrom - DETAILED_MS, MINUTE_MS),
  ];
  if (step > FINEST_STEP_MS || minutesFrom >= minutesTo) return [{ step, from: releasedAt, to }];
  return [
    { step, from: releasedAt, to: minutesFrom },
    { step: MINUTE_MS, from: minutesFrom, to: minutesTo },
    { step, from: minutesTo, to },
  ];
}

export function spanBefore(releasedAt: number, now: number): Span {
  const step = finestStep(releasedAt - WATCH_MS, now);
  return {
    step,
    from: Math.min(ceilTo(releasedAt - WATCH_MS, step), floorTo(releasedAt, step) - step),
    to: releasedAt,
  };
}

/** Two releases with hardly any time or work between them cannot be told apart, so both answer for what follows. */
function shippedTogether(history: History, first: number, second: number): boolean {
  return second - first < DEPLOY_MS && sumBetween(history, first, second, attemptsOf) < ENOUGH_ATTEMPTS;
}

/** A watch ends at the next release of the group, so that each answers for its own time. */
export function watchEnd(history: History, releasedAt: number, others: readonly Marker[]): number {
  const next = others.find(({ at }) => at > releasedAt && !shippedTogether(history, releasedAt, at));
  return Math.min(next?.at ?? Number.POSITIVE_INFINITY, releasedAt + WATCH_MS);
}

/** A baseline starts at the last release that leaves it enough attempts, or at a new group's first activity. */
export function baselineStart(history: History, span: Span, createdAt: number, others: readonly Marker[]): number {
  const previous = others.findLast(
    ({ at }) => at >= span.from && at < span.to && sumBetween(history, at, span.to, attemptsOf) >= ENOUGH_ATTEMPTS,
  );
  const first = createdAt > span.from ? (between(history.buckets, span.from, span.to)[0]?.at ?? span.to) : span.from;
  return Math.max(previous?.at ?? 0, first);
}

/** Whether a release's name holds a version as a whole: "stock v1.8" holds 1.8, and "1.8.1" does not. */
export function namesVersion(name: string, version: string | null): boolean {
  if (!version) return false;
  const literal = version.replace(/^v(?=\d)/i, "").replace(/[^\w]/g, "\\$&");
  return new RegExp(`(?<![a-z\\d.])v?${literal}(?![.+-]?[a-z\\d])`, "i").test(name);
}

/** A baseline ends at the marker, or where the version that it names began to run shortly before. */
export function baselineEnd(history: History, from: number, { at, name }: Marker): number {
  const buckets = between(history.buckets, from, at);
  const first = buckets.find(({ versions }) => [...versions.keys()].some((version) => namesVersion(name, version)));
  const isLate =
    first && first.at >= at - LATE_MARKER_MS && sumBetween(history, from, first.at, attemptsOf) >= ENOUGH_ATTEMPTS;
  return isLate ? first.at : at;
}
