import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Figures } from "../../contract/look/figures.ts";
import { STATES } from "../../contract/states.ts";
import type { CounterSums } from "../../db/insight/series.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { attemptsOf } from "../insight/rates.ts";
import { elapsedShare, FINEST_STEP_MS, floorTo, LIVE_STEP_MS } from "../insight/steps.ts";
import { latestSpan, recentSpan, SPARKLINE_MINUTES, sparklineSpan, type Vitals } from "./vitals.ts";

export type PlainFigures = Omit<Figures, "sparkline">;

export function recentMinutes({ minutes }: Vitals, now: number): CounterSums[] {
  const { from } = recentSpan(now);
  return minutes.filter(({ at }) => at >= from);
}

/** By the pace since the backlog was at its highest in the last minute, so that a pause before that does not count. */
export function drainMsOf({ group, counts, latest }: Vitals, now: number): number | null {
  const backlog = counts.pending + counts.retrying;
  if (backlog === 0) return 0;
  let [fall, peak] = [0, { fall: 0, index: 0 }];
  for (let index = latest.length - 1; index >= 0; index--) {
    fall -= latest[index]?.growth ?? 0;
    if (fall > peak.fall) peak = { fall, index };
  }
  const [first, ...rest] = latest.slice(peak.index);
  if (group.paused || !first || peak.fall === 0) return null;
  // The fall may have begun late in its first step, so that one is left out once the others tell enough.
  const laterFall = -sumBy(rest, ({ growth }) => growth);
  const [fell, from] =
    laterFall > 0 && now - first.at >= 2 * LIVE_STEP_MS ? [laterFall, first.at + LIVE_STEP_MS] : [peak.fall, first.at];
  const secondHalf = rest.filter(({ at }) => at >= (first.at + now) / 2);
  const hasStopped = now - first.at >= FINEST_STEP_MS && sumBy(secondHalf, ({ growth }) => growth) >= 0;
  return hasStopped ? null : Math.round((backlog * Math.max(now - from, SECOND_MS)) / fell);
}

/** The figures of one group, or of several together. */
export function figuresOf(all: readonly Vitals[], now: number): PlainFigures {
  const latestFrom = latestSpan(now).from;
  const perSecond = (count: (sums: CounterSums) => number): number => {
    const rate = sumBy(
      all,
      ({ group, latest }) =>
        sumBy(latest, count) / Math.max(now - Math.max(latestFrom, group.createdAt), FINEST_STEP_MS),
    );
    return Math.round(rate * SECOND_MS * 1000) / 1000;
  };
  const counts = zeroCounts();
  for (const vitals of all) for (const state of STATES) counts[state] += vitals.counts[state];
  const recent = all.flatMap((vitals) => recentMinutes(vitals, now));
  const attempts = sumBy(recent, attemptsOf);
  const drains = all.map((vitals) => drainMsOf(vitals, now));
  return {
    counts,
    backlog: counts.pending + counts.retrying,
    oldestPendingMs: all.reduce((oldest, vitals) => Math.max(oldest, vitals.oldestPendingMs), 0),
    inPerSecond: perSecond(({ published }) => published),
    outPerSecond: perSecond(({ succeeded, died }) => succeeded + died),
    attempts,
    failureRate: attempts > 0 ? sumBy(recent, ({ failed }) => failed) / attempts : 0,
    retryRate: attempts > 0 ? sumBy(recent, ({ retries }) => retries) / attempts : 0,
    consumers: sumBy(all, ({ consumers }) => consumers),
    drainMs: drains.reduce((longest, ms) => (longest === null || ms === null ? null : Math.max(longest, ms)), 0),
  };
}

export function sparklineOf(all: readonly Vitals[], now: number): Figures["sparkline"] {
  const { from } = sparklineSpan(now);
  const zeros = (): number[] => new Array<number>(SPARKLINE_MINUTES).fill(0);
  const sums = { succeeded: zeros(), failed: zeros(), growth: zeros() };
  for (const minute of all.flatMap(({ minutes }) => minutes)) {
    const index = Math.min(Math.floor((minute.at - from) / MINUTE_MS), SPARKLINE_MINUTES - 1);
    for (const name of ["succeeded", "failed", "growth"] as const)
      sums[name][index] = (sums[name][index] ?? 0) + minute[name];
  }
  let level = sumBy(all, ({ counts }) => counts.pending + counts.retrying) - sumBy(sums.growth, Number);
  const backlog = sums.growth.map((growth) => {
    level += growth;
    return Math.max(level, 0);
  });
  return {
    backlog,
    succeeded: sums.succeeded,
    failed: sums.failed,
    lastElapsed: elapsedShare(floorTo(now, MINUTE_MS), MINUTE_MS, now),
  };
}
