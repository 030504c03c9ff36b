import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import { DEAD_REASONS, type DeadReason } from "../../contract/states.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { addHistogram, type Histogram, sumOf, type Totals } from "../../db/insight/totals.ts";
import { attemptsOf, countOf, percentileMs } from "../insight/rates.ts";
import { FINEST_STEP_MS, floorTo } from "../insight/steps.ts";
import { between, type History, type Levels, levelsAt, stepsBack, sumBetween } from "./history.ts";
import { type LossHabit, lossHabitOf } from "./losses.ts";
import { causesIn, deathsBy, FAILURES, failuresOf, type Measure } from "./measures.ts";
import { type Stall, stallsIn } from "./stalls.ts";
import { quantile, rateOf } from "./statistics.ts";
import { type Traffic, trafficOf } from "./traffic.ts";
import { type Usual, usualOf } from "./usual.ts";

const MOST_CAUSES = 12;
const LEAST_RETRIES = 10;
const LEAST_TIMED = 20;

/** What was normal for a group before a release. It is stored as JSON. */
export interface Baseline {
  attempts: number;
  finished: number;
  /** From the first answered attempt to the last. */
  activeMs: number;
  lastAnswerAt: number;
  attemptsPerSecond: number;
  /** The share of retries that failed again; 1 if too few were seen to say. */
  retryFailureRate: number;
  failures: Usual;
  causes: Record<string, Usual>;
  /** All the causes that are not listed, together. It stands in for any one of them. */
  otherCauses: Usual;
  deaths: Record<DeadReason, Usual>;
  losses: LossHabit;
  /** How long its consumers leave due work alone by habit, as those of a cron job do. */
  restMs: number;
  /** The start of a stall that was going on at the end. */
  stalledSince: number | null;
  /** At the end. */
  levels: Levels;
  /** The level of due work that it seldom exceeded, and how fast that was growing. */
  dueHigh: number;
  dueGrowthPerSecond: number;
  wasBehind: boolean;
  handlerMs: { median: number; p99: number } | null;
  waitMs: number | null;
  traffic: Traffic | null;
}

/** A high median: that of the step at the 80th percentile, or of the last step if that is higher. */
function usualMedian(buckets: readonly Bucket[], histogramOf: (bucket: Bucket) => Histogram): number | null {
  const medians = [...stepsBack(buckets, FINEST_STEP_MS, LEAST_TIMED, (bucket) => countOf(histogramOf(bucket)))].map(
    (step) => percentileMs(step.map(histogramOf).reduce(addHistogram, []), 0.5) ?? 0,
  );
  return medians.length > 0 ? Math.max(quantile(medians, 0.8), medians[0] ?? 0) : null;
}

/** One or two long stalls are earlier deploys or outages, unless the group is stalled nearly all the time. */
function habitualRest(stalls: readonly Stall[], spanMs: number): number {
  const lengths = stalls.map(({ from, to }) => to - from).sort((a, b) => b - a);
  return lengths[sumBy(lengths, (ms) => ms) >= 0.8 * spanMs ? 0 : 2] ?? 0;
}

function retryFailureRateOf({ failed, firstFailed, lost, retries }: Totals): number {
  return retries < LEAST_RETRIES ? 1 : rateOf({ hits: Math.max(failed - firstFailed - lost, 0), trials: retries });
}

function causesOf(buckets: readonly Bucket[], to: number): Pick<Baseline, "causes" | "otherCauses"> {
  const listed = causesIn(buckets)
    .slice(0, MOST_CAUSES)
    .map(([fingerprint]): [string, Measure] => [fingerprint, failuresOf(fingerprint)]);
  const others: Measure = {
    ...FAILURES,
    hits: (totals) => totals.firstFailed - sumBy(listed, ([, measure]) => measure.hits(totals)),
  };
  const otherCauses = usualOf(others, buckets, to);
  return {
    causes: Object.fromEntries(listed.map(([key, measure]) => [key, usualOf(measure, buckets, to, key)])),
    otherCauses: { ...otherCauses, shownRate: 0 },
  };
}

export function baselineOf(history: History, from: number, to: number): Baseline {
  const buckets = between(history.buckets, from, to);
  const total = sumOf(buckets);
  const spanMs = Math.max(to - from, SECOND_MS);
  const stalls = stallsIn(history, from, to);
  const lastStall = stalls.at(-1);
  const [median, p99] = [usualMedian(buckets, ({ durations }) => durations), percentileMs(total.durations, 0.99) ?? 0];
  const lateFrom = Math.max(from, floorTo(to - 2 * MINUTE_MS, FINEST_STEP_MS));
  const lateSeconds = Math.max(to - lateFrom, SECOND_MS) / SECOND_MS;
  const dueGrowthPerSecond = sumBetween(history, lateFrom, to, ({ dueGrowth }) => dueGrowth) / lateSeconds;
  const [levels, attemptsPerSecond] = [levelsAt(history, to), (attemptsOf(total) * SECOND_MS) / spanMs];
  return {
    attempts: attemptsOf(total),
    finished: total.succeeded + total.died,
    activeMs: Math.max(total.lastAnswerAt - total.firstAnswerAt, 0),
    lastAnswerAt: total.lastAnswerAt,
    attemptsPerSecond,
    retryFailureRate: retryFailureRateOf(total),
    failures: usualOf(FAILURES, buckets, to),
    ...causesOf(buckets, to),
    deaths: Object.fromEntries(
      DEAD_REASONS.map((reason) => [reason, usualOf(deathsBy(reason), buckets, to)]),
    ) as Baseline["deaths"],
    losses: lossHabitOf(buckets, spanMs, { handlerMs: p99, versions: [...total.versions.keys()] }),
    restMs: Math.max(habitualRest(stalls, spanMs), p99),
    stalledSince: lastStall?.to === to ? lastStall.from : null,
    levels,
    dueHigh: quantile(
      buckets.map(({ due }) => due),
      0.8,
    ),
    dueGrowthPerSecond,
    wasBehind: levels.due > attemptsPerSecond + 10 && dueGrowthPerSecond > 0,
    handlerMs: median === null ? null : { median, p99 },
    waitMs: usualMedian(buckets, ({ waits }) => waits),
    traffic: trafficOf(history, from, to),
  };
}
