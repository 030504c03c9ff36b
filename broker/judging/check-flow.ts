import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { attemptsOf } from "../insight/rates.ts";
import { FINEST_STEP_MS, floorTo, LIVE_KEPT_MS, LIVE_STEP_MS } from "../insight/steps.ts";
import { arrivalsOf, between, levelsAt, sumBetween, widthOf } from "./history.ts";
import type { Observation } from "./observation.ts";
import { stallsIn } from "./stalls.ts";
import { ENOUGH_ATTEMPTS, type Symptom } from "./symptom.ts";

/** The start of the bucket that holds the moment `ms` ago, so that a sum from it covers a known time. */
function ago({ now, history }: Observation, ms: number): number {
  const older = history.buckets.findLast(({ at }) => at <= now - ms);
  return floorTo(now - ms, Math.max(older ? widthOf(older) : 0, ms > LIVE_KEPT_MS ? FINEST_STEP_MS : LIVE_STEP_MS));
}

function perSecond(seen: Observation, from: number, amountOf: (bucket: Bucket) => number): number {
  return (sumBetween(seen.history, from, seen.now, amountOf) * SECOND_MS) / Math.max(seen.now - from, SECOND_MS);
}

/** The less that a group's pace fell, the longer that must last: a rolling deploy lowers it for a while too. */
const SHORTFALLS = [
  { pace: 0.75, forMs: 80 * SECOND_MS },
  { pace: 0.85, forMs: 105 * SECOND_MS },
  { pace: 0.92, forMs: 5 * MINUTE_MS },
  { pace: 0.92, forMs: 15 * MINUTE_MS },
];
const RESTART_MS = 8 * SECOND_MS;
const WARM_UP_MS = 65 * SECOND_MS;
const LEAST_GROWTH = 20;
const DOUBT_AFTER_MS = 20 * SECOND_MS;

/** Consumers are away, or came back so lately that they may still be warming up. Going away again and again is no restart. */
function mayBeRestarting({ history, now }: Observation, from: number): boolean {
  const stalls = stallsIn(history, from, now).filter((stall) => stall.to - stall.from >= RESTART_MS);
  return stalls.length < 3 && (stalls.at(-1)?.to ?? 0) > now - WARM_UP_MS;
}

/** Due work grew in each quarter of the time, and lately consumers handled less than before and less than arrives. */
function fallsShort(seen: Observation, { pace, forMs }: (typeof SHORTFALLS)[number]): boolean {
  const { history, baseline, now } = seen;
  if (now - forMs < Math.max(seen.releasedAt, seen.excusedUntil)) return false;
  const levels = [4, 3, 2, 1, 0].map((quarters) => levelsAt(history, now - (quarters * forMs) / 4).due);
  const growth =
    (levels[4] ?? 0) - (levels[0] ?? 0) - (1.5 * Math.max(baseline.dueGrowthPerSecond, 0) * forMs) / SECOND_MS;
  if (growth < LEAST_GROWTH || levels.some((level, index) => level <= (levels[index - 1] ?? -1))) return false;
  const [half, quarter] = [ago(seen, forMs / 2), ago(seen, forMs / 4)];
  if (mayBeRestarting(seen, now - forMs)) return false;
  const expected = (baseline.attemptsPerSecond * (now - half)) / SECOND_MS;
  const handled = sumBetween(history, half, now, attemptsOf);
  const isShort = (from: number): boolean =>
    perSecond(seen, from, attemptsOf) < pace * Math.min(baseline.attemptsPerSecond, perSecond(seen, half, arrivalsOf));
  return expected - handled > 3 * Math.sqrt(expected) && isShort(half) && isShort(quarter);
}

function isPilingUp(seen: Observation): boolean {
  const { history, baseline, now } = seen;
  const from = Math.max(ago(seen, DOUBT_AFTER_MS), seen.releasedAt);
  const due = levelsAt(history, now).due;
  const growth =
    due - levelsAt(history, from).due - (1.5 * Math.max(baseline.dueGrowthPerSecond, 0) * (now - from)) / SECOND_MS;
  const normal = 2 * Math.max(baseline.dueHigh, baseline.levels.due) + Math.max(10, baseline.attemptsPerSecond);
  const stillGrowing = due >= levelsAt(history, ago(seen, DOUBT_AFTER_MS / 4)).due;
  return due > normal && stillGrowing && growth >= Math.max(10, 0.1 * sumBetween(history, from, now, arrivalsOf));
}

/** Work finished against work arriving. More traffic than consumers ever handled is not the release's fault. */
export function checkFallingBehind(seen: Observation): Symptom[] {
  const { baseline, buckets, history, now } = seen;
  const isSteady = baseline.attempts >= ENOUGH_ATTEMPTS && baseline.restMs < DOUBT_AFTER_MS;
  // Consumers that were at their limit already slow down with any small change.
  const tested = baseline.wasBehind ? SHORTFALLS.slice(0, 1) : SHORTFALLS;
  const shortfall = isSteady ? tested.find((one) => fallsShort(seen, one)) : undefined;
  if (!shortfall && !isPilingUp(seen)) return [];
  const from = Math.max(ago(seen, shortfall ? shortfall.forMs / 2 : DOUBT_AFTER_MS), seen.releasedAt);
  return [
    {
      kind: "falling_behind",
      finding: shortfall ? "regressed" : "doubtful",
      since:
        buckets.findLast(({ due }) => due <= Math.max(baseline.dueHigh, baseline.levels.due))?.at ?? seen.releasedAt,
      inPerSecond: perSecond(seen, from, arrivalsOf),
      outPerSecond: perSecond(seen, from, attemptsOf),
      waiting: levelsAt(history, now).due,
      waitingBefore: baseline.levels.due,
    },
  ];
}

const DROP = 0.2;
const FLOOD = 10;
const TRAFFIC_MS = 80 * SECOND_MS;
const LEAST_MISSING = 20;
/** Traffic changes for many reasons, so only a change that begins this soon is put down to the release. */
const BLAMED_WITHIN_MS = 5 * MINUTE_MS;

const publishedOf = ({ published }: Bucket): number => published;

/** The moment since which publishing has stayed furthest below `perSecond`, or with `sign` -1 above it. */
function changedAt({ buckets, now }: Observation, start: number, perSecond: number, sign: 1 | -1): number {
  let [published, best] = [0, { at: now, margin: 0 }];
  const consider = (at: number): void => {
    const margin = sign * ((perSecond * (now - at)) / SECOND_MS - published);
    if (margin > best.margin) best = { at, margin };
  };
  for (const bucket of between(buckets, start, now).reverse()) {
    consider(Math.min(bucket.at + widthOf(bucket), now));
    published += bucket.published;
    consider(bucket.at);
  }
  consider(start);
  return best.at;
}

/**
 * Publishing goes on, but hardly any of it becomes due, or consumers hand a good part back for later. A new delay may be
 * meant, so this is never more than a doubt.
 */
export function checkPutOff(seen: Observation): Symptom[] {
  const { baseline, history, releasedAt, now } = seen;
  if (baseline.attempts < ENOUGH_ATTEMPTS || baseline.restMs >= DOUBT_AFTER_MS) return [];
  const since = ago(seen, Math.max(DOUBT_AFTER_MS, (ENOUGH_ATTEMPTS / baseline.attemptsPerSecond) * SECOND_MS));
  if (since < releasedAt || sumBetween(history, since, now, publishedOf) < ENOUGH_ATTEMPTS) return [];
  const inPerSecond = perSecond(seen, since, publishedOf);
  const outPerSecond = perSecond(seen, since, attemptsOf);
  const usual = Math.min(inPerSecond, baseline.attemptsPerSecond);
  const kept = Math.max(perSecond(seen, since, arrivalsOf), outPerSecond);
  const handedBack = perSecond(seen, since, ({ released }) => released);
  if (kept >= DROP * usual && Math.min(usual - kept, handedBack) < DROP * usual) return [];
  return [{ kind: "put_off", finding: "doubtful", since, inPerSecond, outPerSecond }];
}

/** Whether publishers stopped, or flood the group. */
export function checkTraffic(seen: Observation): Symptom[] {
  const { baseline, releasedAt, now } = seen;
  const { traffic } = baseline;
  if (!traffic || traffic.low === 0) return [];
  const doubtMs = Math.max(3 * LIVE_STEP_MS, 2 * traffic.silenceMs, (LEAST_MISSING / traffic.low) * SECOND_MS);
  const lately = perSecond(seen, Math.max(ago(seen, doubtMs), releasedAt), publishedOf);
  const isDrop = lately < 2 * DROP * traffic.low;
  if (!isDrop && lately < (FLOOD / 2) * traffic.high) return [];
  const [limit, sign] = isDrop ? [DROP * traffic.low, 1 as const] : [FLOOD * traffic.high, -1 as const];
  const since = changedAt(seen, Math.max(releasedAt, seen.excusedUntil), limit, sign);
  if (now - since < doubtMs || since > releasedAt + BLAMED_WITHIN_MS) return [];
  // One large batch is no flood: the later half of the time must be past the limit too.
  const inPerSecond = perSecond(seen, since, publishedOf);
  if (sign * (limit - perSecond(seen, ago(seen, (now - since) / 2), publishedOf)) <= 0) return [];
  const finding = now - since >= TRAFFIC_MS ? "regressed" : "doubtful";
  return [
    { kind: isDrop ? "traffic_drop" : "traffic_flood", finding, since, inPerSecond, inPerSecondBefore: traffic.mean },
  ];
}
