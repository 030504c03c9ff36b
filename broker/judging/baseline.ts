import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { DEAD_REASONS, type DeadReason } from "../../contract/states.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { addHistogram, type Histogram, sumOf } from "../../db/insight/totals.ts";
import { attemptsOf, countOf, percentileMs, sumBy } from "../insight/rates.ts";
import { ceilTo, FINEST_STEP_MS, floorTo, LIVE_STEP_MS } from "../insight/steps.ts";
import { between, type History, inSteps, type Levels, levelsAt, stepsBack, sumBetween, widthOf } from "./history.ts";
import { type LossHabit, lossEventsIn, type Stall, stallsIn } from "./interruptions.ts";
import { causesIn, deathsBy, FAILURES, failuresOf, type Measure } from "./measures.ts";
import { quantile, rateOf } from "./statistics.ts";
import { DEPLOY_MS } from "./symptom.ts";
import { type Usual, usualOf } from "./usual.ts";

const MOST_CAUSES = 12;
const LEAST_TIMED = 20;
const LEAST_TRAFFIC_MS = 12 * SECOND_MS;
const LONGEST_TRAFFIC_STEP_MS = 80 * SECOND_MS;

/** Messages published a second, in the quietest and the busiest part of some time. */
export interface TrafficRange {
  low: number;
  high: number;
}

export interface Traffic extends TrafficRange {
  mean: number;
  /** The longest time in which nothing was published. */
  silenceMs: number;
}

/** What was normal for a group before a release. It is stored as JSON. */
export interface Baseline {
  attempts: number;
  finished: number;
  /** From the first answered attempt to the last. */
  activeMs: number;
  lastAnswerAt: number;
  attemptsPerSecond: number;
  versions: (string | null)[];
  failures: Usual;
  causes: Record<string, Usual>;
  /** All the causes that are not listed, together. It stands in for any one of them. */
  otherCauses: Usual;
  deaths: Record<DeadReason, Usual>;
  losses: LossHabit & { eventsPerMinute: number };
  /** How long its consumers leave due work alone by habit, as those of a cron job do. */
  restMs: number;
  /** The start of a stall that was going on at the end. */
  stalledSince: number | null;
  /** At the end. */
  levels: Levels;
  /** The level of due work that it seldom exceeded, and how fast that was growing. */
  dueHigh: number;
  dueGrowthPerSecond: number;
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

function trafficOf(history: History, from: number, to: number): Traffic | null {
  const active = between(history.buckets, from, to).filter(({ published }) => published > 0);
  const last = active.at(-1);
  if (!last) return null;
  const width = Math.max(...active.map(widthOf));
  // The deploy may have stopped the publishers just before the marker.
  const lastEnd = last.at + widthOf(last);
  const [start, end] = [ceilTo(from, width), floorTo(to - lastEnd <= DEPLOY_MS ? Math.min(lastEnd, to) : to, width)];
  if (end - start < LEAST_TRAFFIC_MS) return null;
  const stepMs = Math.max(floorTo(Math.min((end - start) / 3, LONGEST_TRAFFIC_STEP_MS), width), width);
  const perSecond = (at: number, ms: number): number =>
    (sumBetween(history, at, at + ms, ({ published }) => published) * SECOND_MS) / ms;
  const rates: number[] = [];
  for (let at = start; at + stepMs <= end; at += width) rates.push(perSecond(at, stepMs));
  const gaps = active
    .slice(1)
    .map(({ at }, index) => at - (active[index] as Bucket).at - widthOf(active[index] as Bucket));
  const silenceMs = Math.max(0, ...gaps) + LIVE_STEP_MS;
  return { low: Math.min(...rates), high: Math.max(...rates), mean: perSecond(start, end - start), silenceMs };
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

/** `yesterday` is the traffic around the same time a day earlier, which is normal too. */
export function baselineOf(history: History, from: number, to: number, yesterday?: TrafficRange): Baseline {
  const buckets = between(history.buckets, from, to);
  const total = sumOf(buckets);
  const spanMs = Math.max(to - from, SECOND_MS);
  const stalls = stallsIn(history, from, to);
  const lastStall = stalls.at(-1);
  const [median, p99] = [usualMedian(buckets, ({ durations }) => durations), percentileMs(total.durations, 0.99) ?? 0];
  const lostRates = inSteps(buckets, FINEST_STEP_MS).map((step) =>
    rateOf({ hits: sumBy(step, ({ lost }) => lost), trials: sumBy(step, attemptsOf) }),
  );
  const lossHabit = { rate: quantile(lostRates, 0.75), handlerMs: p99 };
  const traffic = trafficOf(history, from, to);
  const lateFrom = Math.max(from, floorTo(to - 2 * MINUTE_MS, FINEST_STEP_MS));
  const lateSeconds = Math.max(to - lateFrom, SECOND_MS) / SECOND_MS;
  return {
    attempts: attemptsOf(total),
    finished: total.succeeded + total.died,
    activeMs: Math.max(total.lastAnswerAt - total.firstAnswerAt, 0),
    lastAnswerAt: total.lastAnswerAt,
    attemptsPerSecond: (attemptsOf(total) * SECOND_MS) / spanMs,
    versions: [...total.versions.keys()],
    failures: usualOf(FAILURES, buckets, to),
    ...causesOf(buckets, to),
    deaths: Object.fromEntries(
      DEAD_REASONS.map((reason) => [reason, usualOf(deathsBy(reason), buckets, to)]),
    ) as Baseline["deaths"],
    losses: {
      ...lossHabit,
      eventsPerMinute: (Math.max(lossEventsIn(buckets, lossHabit).length - 1, 0) * MINUTE_MS) / spanMs,
    },
    restMs: Math.max(habitualRest(stalls, spanMs), p99),
    stalledSince: lastStall?.to === to ? lastStall.from : null,
    levels: levelsAt(history, to),
    dueHigh: quantile(
      buckets.map(({ due }) => due),
      0.8,
    ),
    dueGrowthPerSecond: sumBetween(history, lateFrom, to, ({ dueGrowth }) => dueGrowth) / lateSeconds,
    handlerMs: median === null ? null : { median, p99 },
    waitMs: usualMedian(buckets, ({ waits }) => waits),
    traffic: traffic && {
      ...traffic,
      low: Math.min(traffic.low, yesterday?.low ?? traffic.low),
      high: Math.max(traffic.high, yesterday?.high ?? 0),
    },
  };
}
