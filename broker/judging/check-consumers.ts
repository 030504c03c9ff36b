import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Baseline } from "./baseline.ts";
import { between, levelsAt } from "./history.ts";
import { worstLosses } from "./losses.ts";
import type { GroupFacts, Observation } from "./observation.ts";
import { stallsIn } from "./stalls.ts";
import { DEPLOY_MS, type Symptom } from "./symptom.ts";

/** Pulls are noted every 5 s, and a consumer that is back needs a moment for its first answer. */
const MARGIN_MS = 10 * SECOND_MS;
const NOTICEABLE_MS = 1500;
const HOLD_PATIENCE_MS = 20 * SECOND_MS;
const LONG_WAIT_MS = 45 * SECOND_MS;
/** Fewer than this may all be waiting behind one order key. */
const LEAST_STUCK = 8;

function allowedAwayMs({ restMs }: Baseline): number {
  // A deploy may make a cron job miss one run.
  return Math.max(DEPLOY_MS + MARGIN_MS, DEPLOY_MS + restMs, 2.2 * restMs);
}

function lastAnswerOf({ buckets, baseline }: Observation): number {
  return buckets.findLast(({ lastAnswerAt }) => lastAnswerAt > 0)?.lastAnswerAt ?? baseline.lastAnswerAt;
}

function checkHandedBack(seen: Observation): Symptom[] {
  const since = Math.max(lastAnswerOf(seen), seen.releasedAt, seen.excusedUntil);
  const count = sumBy(between(seen.buckets, since, seen.now), (one) => (one.lastAnswerAt < since ? one.released : 0));
  const goesOn = between(seen.buckets, seen.now - 2 * MARGIN_MS, seen.now).some(({ released }) => released > 0);
  const expected = (seen.baseline.attemptsPerSecond * (seen.now - since)) / SECOND_MS;
  if (!goesOn || Math.min(count, expected) < LEAST_STUCK) return [];
  return [
    {
      kind: "handed_back",
      finding: seen.now - since > allowedAwayMs(seen.baseline) ? "regressed" : "doubtful",
      since,
      count,
    },
  ];
}

/** A hold counts as failing, and like failures it must last before it is a regression. */
function checkHold(seen: Observation, hold: NonNullable<GroupFacts["hold"]>, waiting: number): Symptom[] {
  const { baseline, releasedAt, now } = seen;
  const since = hold.since ?? lastAnswerOf(seen);
  const lasts =
    now - since >= HOLD_PATIENCE_MS + baseline.restMs || (hold.until ?? 0) - since >= allowedAwayMs(baseline);
  return [
    {
      kind: "held",
      finding: lasts && since >= releasedAt && baseline.attempts > 0 ? "regressed" : "doubtful",
      since,
      waiting,
    },
  ];
}

/** With nothing due no harm is done yet, but a consumer that used to be there all the time is missed. */
function checkIdle(seen: Observation): Symptom[] {
  const { baseline, facts, releasedAt, now } = seen;
  const since = Math.max(facts.lastPullAt ?? 0, lastAnswerOf(seen));
  const wasSteady = baseline.activeMs >= MARGIN_MS && since >= releasedAt - DEPLOY_MS;
  if (!wasSteady || now - Math.max(since, seen.excusedUntil) < 1.5 * MARGIN_MS + 2 * baseline.restMs) return [];
  return [{ kind: "no_consumer", finding: "doubtful", since, waiting: 0, waitingBefore: baseline.levels.due }];
}

/** Whether due work is left alone, by consumers that are gone or that answer nothing. */
export function checkStall(seen: Observation): Symptom[] {
  const { baseline, facts, history, releasedAt, now } = seen;
  const waiting = levelsAt(history, now).due;
  const hadWorked = baseline.attempts > 0 ? "doubtful" : "unknown";
  if (facts.paused) return waiting > 0 ? [{ kind: "paused", finding: hadWorked, since: releasedAt, waiting }] : [];
  if (facts.hold) return checkHold(seen, facts.hold, waiting);
  const handedBack = checkHandedBack(seen);
  if (handedBack.length > 0) return handedBack;
  const stall = stallsIn(history, releasedAt, now).at(-1);
  if (stall?.to !== now) return checkIdle(seen);

  const from = stall.from === releasedAt ? (baseline.stalledSince ?? releasedAt) : stall.from;
  if (from < releasedAt - (baseline.attempts > 0 ? DEPLOY_MS + baseline.restMs : MARGIN_MS / 2))
    return [{ kind: "stalled_before", finding: hadWorked, since: from, waiting }];
  const stalledMs = now - Math.max(from, seen.excusedUntil);
  if (now - from < NOTICEABLE_MS + 1.5 * baseline.restMs) return [];

  const lastSignAt = Math.max(facts.lastPullAt ?? 0, lastAnswerOf(seen));
  const gone = lastSignAt < Math.max(from + SECOND_MS, now - MARGIN_MS);
  const allowedMs = allowedAwayMs(baseline);
  const tooLong = gone
    ? stalledMs > allowedMs ||
      (now - Math.max(lastSignAt, seen.excusedUntil) > allowedMs && stalledMs > LONG_WAIT_MS + baseline.restMs)
    : stalledMs > allowedMs && Math.min(waiting, (baseline.attemptsPerSecond * stalledMs) / SECOND_MS) >= LEAST_STUCK;
  const hadConsumer = facts.createdAt < releasedAt && (baseline.attempts > 0 || lastSignAt >= releasedAt - DEPLOY_MS);
  return [
    {
      kind: gone ? "no_consumer" : "stalled",
      finding: tooLong && hadConsumer ? "regressed" : "doubtful",
      since: gone && lastSignAt > 0 ? lastSignAt : from,
      waiting,
      waitingBefore: Math.max(Math.min(baseline.levels.due, baseline.dueHigh), 0),
    },
  ];
}

const CRASHES = 4;
const LOSSES_COUNTED_MS = 5 * MINUTE_MS;

export function checkLostLeases({ baseline, buckets, history, releasedAt, excusedUntil, now }: Observation): Symptom[] {
  const from = Math.max(releasedAt, excusedUntil, now - LOSSES_COUNTED_MS);
  const recent = between(buckets, from, now);
  if (!recent.some(({ lost }) => lost > 0)) return [];
  const { events = [], excess = 0 } = worstLosses(recent, baseline.losses, now - from) ?? {};
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last || now - last.at > DEPLOY_MS) return [];
  const outages = stallsIn(history, from, now).filter(
    (stall) => stall.to - stall.from > 2 * (NOTICEABLE_MS + baseline.restMs),
  );
  // A rolling deploy leaves some instances running. In a crash loop all work stops each time.
  const isCrashLoop = events.length >= CRASHES && outages.length >= CRASHES && baseline.losses.eventsPerMinute === 0;
  if (excess < 0.5 && !isCrashLoop) return [];
  const finding = (excess >= 1 || isCrashLoop) && baseline.attempts > 0 ? "regressed" : "doubtful";
  return [{ kind: "lost_leases", finding, since: first.at, count: sumBy(events, ({ count }) => count) }];
}
