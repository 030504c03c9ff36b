import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { addHistogram, type Histogram } from "../../db/insight/totals.ts";
import { durationBin } from "../../domain/activity.ts";
import { attemptsOf, countOf, percentileMs } from "../insight/rates.ts";
import { FINEST_STEP_MS } from "../insight/steps.ts";
import { arrivalsOf, between, type HistoryBucket, levelsAt, stepsBack, widthOf } from "./history.ts";
import type { Observation } from "./observation.ts";
import { DEPLOY_MS, EARLY_MS, type Symptom } from "./symptom.ts";

/** Longer than new instances take to warm up. */
const SLOW_FOR_MS = DEPLOY_MS + 20 * SECOND_MS;
/** Slowness that begins long after the release is more often a busy time or a slow dependency. */
const LATE_SLOW_FOR_MS = 5 * MINUTE_MS;
const SLOWLY_DRAINED_MS = 10 * MINUTE_MS;
const LEAST_STEPS = 4;

type Times = "durations" | "waits";

/** The latest buckets in which, step after step, many times were long. */
interface SlowRun {
  buckets: HistoryBucket[];
  since: number;
  ms: number;
  steps: number;
}

function histogramOf(buckets: readonly Bucket[], times: Times): Histogram {
  return buckets.reduce((sum: Histogram, bucket) => addHistogram(sum, bucket[times]), []);
}

/** Goes back for as long as more than `share` of each step's times are over `limitMs`. */
function slowRun(seen: Observation, times: Times, limitMs: number, share: number): SlowRun | undefined {
  const countIn = (bucket: Bucket): number => countOf(bucket[times]);
  const firstSlowBin = durationBin(limitMs) + 1;
  const counted = between(seen.buckets, seen.excusedUntil, seen.now).filter((bucket) => bucket[times].length > 0);
  const steps: HistoryBucket[][] = [];
  for (const step of stepsBack(counted, FINEST_STEP_MS, 5 / share, countIn)) {
    if (sumBy(step, (bucket) => countOf(bucket[times], firstSlowBin)) <= share * sumBy(step, countIn)) break;
    steps.unshift(step);
  }
  const buckets = steps.flat();
  const [first, last] = [buckets[0], buckets.at(-1)];
  if (!first || !last) return undefined;
  return { buckets, since: first.at, ms: last.at + widthOf(last) - first.at, steps: steps.length };
}

function isBusierThanBefore({ baseline, now }: Observation, { buckets, since }: SlowRun): boolean {
  const usual = (baseline.attemptsPerSecond * (now - since)) / SECOND_MS;
  return sumBy(buckets, arrivalsOf) > 1.25 * usual + 2 * Math.sqrt(usual);
}

function growthOf({ buckets }: SlowRun): number {
  return sumBy(buckets, ({ dueGrowth }) => dueGrowth);
}

/** A consumer that works off a backlog takes full batches, so each delivery is held longer though none is slower. */
function isCatchingUp(seen: Observation, run: SlowRun): boolean {
  const waitMs = percentileMs(histogramOf(run.buckets, "waits"), 0.5) ?? 0;
  const handlerMs = percentileMs(histogramOf(run.buckets, "durations"), 0.5) ?? 0;
  const queued = waitMs > Math.max(2 * (seen.baseline.waitMs ?? 0), 1.5 * handlerMs);
  return (
    queued &&
    growthOf(run) < Math.max(3 * Math.sqrt(sumBy(run.buckets, arrivalsOf)), 0.1 * sumBy(run.buckets, arrivalsOf))
  );
}

/** Handler time: the median, and the slowest attempts on their own. */
export function checkHandlerTime(seen: Observation): Symptom[] {
  if (!seen.baseline.handlerMs) return [];
  const { median, p99 } = seen.baseline.handlerMs;
  const tests = [
    { kind: "handler_time", msBefore: median, limitMs: Math.max(3 * median, median + 50), share: 0.5, shown: 0.5 },
    { kind: "slow_attempts", msBefore: p99, limitMs: Math.max(4 * p99, p99 + 500), share: 0.025, shown: 0.99 },
  ] as const;
  for (const { kind, msBefore, limitMs, share, shown } of tests) {
    const run = slowRun(seen, "durations", limitMs, share);
    if (!run || isBusierThanBefore(seen, run) || isCatchingUp(seen, run)) continue;
    const leastMs = run.since - seen.releasedAt < EARLY_MS ? SLOW_FOR_MS : LATE_SLOW_FOR_MS;
    const finding = run.ms >= leastMs && run.steps >= LEAST_STEPS ? "regressed" : "doubtful";
    return [
      {
        kind,
        finding,
        since: run.since,
        ms: percentileMs(histogramOf(run.buckets, "durations"), shown) ?? 0,
        msBefore,
      },
    ];
  }
  return [];
}

/** How often due work built up and was then nearly all handled. */
function timesCleared(buckets: readonly HistoryBucket[]): number {
  const levels = buckets.map(({ due, dueGrowth }) => due + dueGrowth);
  const peak = Math.max(...levels);
  let [high, count] = [true, 0];
  for (const level of levels) {
    if (high && level <= peak / 4) count++;
    high = level >= peak / 2 || (high && level > peak / 4);
  }
  return peak >= 4 ? count : 0;
}

/**
 * Waiting time. Waits behind one backlog, such as a deploy leaves, are normal while it shrinks. Waits that come back
 * each time the work is done mean that consumers keep staying away.
 */
export function checkWaitingTime(seen: Observation): Symptom[] {
  const { baseline, history, now } = seen;
  const msBefore = baseline.waitMs;
  if (msBefore === null) return [];
  // In a quiet group, a few messages that arrive together wait this long by chance.
  const chanceWaitMs = (4 * SECOND_MS) / baseline.attemptsPerSecond;
  const limitMs = Math.max(4 * msBefore, msBefore + 2 * SECOND_MS, 4 * (baseline.handlerMs?.median ?? 0), chanceWaitMs);
  const run = slowRun(seen, "waits", limitMs, 0.5);
  if (
    !run ||
    run.steps < 2 ||
    isBusierThanBefore(seen, run) ||
    baseline.dueGrowthPerSecond > 0.05 * baseline.attemptsPerSecond
  )
    return [];
  const comesBack = timesCleared(between(seen.buckets, run.since, now)) >= 3;
  const shrinks =
    levelsAt(history, now).due < 0.9 * levelsAt(history, Math.max(run.since, now - SLOWLY_DRAINED_MS)).due;
  if (shrinks && !comesBack) return [];
  const noFaster = sumBy(run.buckets, attemptsOf) < (baseline.attemptsPerSecond * run.ms) / SECOND_MS;
  const lasts = comesBack ? run.ms >= DEPLOY_MS && run.steps >= 3 : run.ms >= SLOWLY_DRAINED_MS && noFaster;
  const ms = percentileMs(histogramOf(run.buckets, "waits"), 0.5) ?? 0;
  return [{ kind: "waiting_time", finding: lasts ? "regressed" : "doubtful", since: run.since, ms, msBefore }];
}
