import { SECOND_MS } from "../../contract/limits.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { ceilTo, floorTo } from "../insight/steps.ts";
import { between, type History, sumBetween, widthOf } from "./history.ts";
import { quantile } from "./statistics.ts";
import { DEPLOY_MS } from "./symptom.ts";

/** A bucket with this many times the median. A wide bucket holds five narrow ones, so it is more than that. */
const OUTLIER = 8;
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

/** Null if the time is too short to show what is normal. */
export function trafficOf(history: History, from: number, to: number): Traffic | null {
  const active = between(history.buckets, from, to).filter(({ published }) => published > 0);
  const last = active.at(-1);
  if (!last) return null;
  const width = Math.max(...active.map(widthOf));
  // The deploy may have stopped the publishers just before the marker.
  const lastEnd = last.at + widthOf(last);
  const [start, end] = [ceilTo(from, width), floorTo(to - lastEnd <= DEPLOY_MS ? Math.min(lastEnd, to) : to, width)];
  if (end - start < LEAST_TRAFFIC_MS) return null;
  const gaps = active
    .slice(1)
    .map(({ at }, index) => at - (active[index] as Bucket).at - widthOf(active[index] as Bucket));
  // A bucket hides a silence as long as itself.
  const silenceMs = Math.max(0, ...gaps) + Math.min(...active.map(widthOf));
  // A step must be long enough to hold a batch of a publisher that sends one every few seconds.
  const leastMs = active.length >= 3 ? Math.min(silenceMs + width, end - start) : 0;
  const stepMs = Math.max(
    floorTo(Math.min(Math.max((end - start) / 3, leastMs), LONGEST_TRAFFIC_STEP_MS), width),
    width,
  );
  const perSecond = (at: number, ms: number, most = Number.POSITIVE_INFINITY): number =>
    (sumBetween(history, at, at + ms, ({ published }) => Math.min(published, most)) * SECOND_MS) / ms;
  const starts = Array.from(
    { length: Math.floor((end - start - stepMs) / width) + 1 },
    (_, index) => start + index * width,
  );
  // One import must not raise the quietest rate of a short baseline.
  const most =
    OUTLIER *
    quantile(
      active.map(({ published }) => published),
      0.5,
    );
  return {
    low: Math.min(...starts.map((at) => perSecond(at, stepMs, most))),
    high: Math.max(...starts.map((at) => perSecond(at, stepMs))),
    mean: perSecond(start, end - start),
    silenceMs,
  };
}

/** Takes in another range that is normal too. */
export function widened(traffic: Traffic | null, other: TrafficRange | null | undefined): Traffic | null {
  return traffic && other
    ? { ...traffic, low: Math.min(traffic.low, other.low), high: Math.max(traffic.high, other.high) }
    : traffic;
}
