import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import type { Bucket, Span } from "../../db/insight/series.ts";
import { ceilTo, FINEST_STEP_MS } from "../insight/steps.ts";
import { type Baseline, baselineOf } from "./baseline.ts";
import { baselineEnd, baselineStart, type Marker, watchEnd } from "./bounds.ts";
import { checkFailures } from "./check-failures.ts";
import { between, type History } from "./history.ts";
import { judge, withAttemptsChecked } from "./judge.ts";
import type { GroupFacts, Observation } from "./observation.ts";
import { recounted } from "./recount.ts";
import { DEPLOY_MS, isRegressed, isSameSymptom, type Symptom } from "./symptom.ts";
import { type TrafficRange, trafficOf, widened } from "./traffic.ts";

/** Time that nobody watched, as before a marker with a past date, is judged afterwards in steps of this size. */
const REPLAY_STEP_MS = 2 * FINEST_STEP_MS;
/** Time for the last transactions before a moment to reach the series. */
export const FOLDED_MS = 3 * SECOND_MS;
const OUTAGE_MS = 40 * SECOND_MS;

/** Another release of the same group, and whether it regressed there. */
export interface Neighbour extends Marker {
  regressed: boolean;
}

export interface Baselines {
  from: number;
  to: number;
  usual: Baseline;
  /** From before the last release, if that one regressed. Going back to this is no regression. */
  lastGood: Baseline | null;
}

/** What is remembered of one group while a release is watched. It is stored as JSON. */
export interface Watch {
  symptoms: Symptom[];
  /** When it was first found regressed. That verdict stays, even if the trouble passes. */
  regressedAt: number | null;
  excusedUntil: number;
  /** The end of the time that was judged. */
  judgedTo: number;
  over: boolean;
}

export interface WatchInput {
  release: Marker;
  /** Oldest first. */
  others: readonly Neighbour[];
  history: History;
  baselines: Baselines;
  facts: GroupFacts;
  now: number;
}

/** The traffic of `yesterday` at this time is normal too, and so is any steady traffic before the previous release. */
export function baselinesOf(
  { release, others, history, facts }: Omit<WatchInput, "baselines" | "now">,
  span: Span,
  yesterday?: TrafficRange,
): Baselines {
  const from = baselineStart(history, span, facts.createdAt, others);
  const to = baselineEnd(history, from, release);
  const usual = baselineOf(history, from, to);
  const earlierTraffic = trafficOf(history, baselineStart(history, span, facts.createdAt, []), from);
  usual.traffic = widened(widened(usual.traffic, yesterday), earlierTraffic?.low ? earlierTraffic : null);
  const earlier = others.filter(({ at }) => at >= span.from && at < release.at);
  const firstBad = earlier[earlier.findLastIndex(({ regressed }) => !regressed) + 1];
  if (!firstBad) return { from, to, usual, lastGood: null };
  const goodFrom = baselineStart(history, { ...span, to: firstBad.at }, facts.createdAt, others);
  return { from, to, usual, lastGood: baselineOf(history, goodFrom, firstBad.at) };
}

/** Rates and traffic may go back to what they were. Other kinds depend on what the release inherited. */
function mayBeRollback({ kind }: Symptom): boolean {
  return !["no_consumer", "stalled", "stalled_before", "paused", "held", "few_attempts"].includes(kind);
}

function observe(input: WatchInput, now: number, closed: boolean, excusedUntil: number): Observation {
  const { release, history, baselines, facts } = input;
  const buckets = between(history.buckets, release.at, now);
  return {
    releasedAt: release.at,
    now,
    closed,
    excusedUntil,
    history,
    buckets,
    baseline: baselines.usual,
    facts: now > input.now ? facts : { ...facts, hold: null },
  };
}

/** A release that leaves the last one's failures in place has made nothing worse, but it is not healthy either. */
function stillFailing(lastGood: Baseline, seen: Observation): Symptom[] {
  return checkFailures({ ...seen, baseline: lastGood })
    .filter(({ kind, until }) => kind === "failures" && until === undefined)
    .map((symptom) => ({ ...symptom, kind: "failed_before", finding: "doubtful" }));
}

function judgeAgainst({ usual, lastGood }: Baselines, seen: Observation): Symptom[] {
  const symptoms = judge(seen);
  if (!lastGood) return symptoms;
  if (!symptoms.some(mayBeRollback)) return [...symptoms, ...stillFailing(lastGood, seen)];
  const { levels, stalledSince } = usual;
  const sinceGood = judge({ ...seen, baseline: { ...lastGood, levels, stalledSince } });
  const left = symptoms.flatMap((symptom) => {
    if (!mayBeRollback(symptom) || lastGood.attempts === 0) return [symptom];
    const same = sinceGood.find((other) => isSameSymptom(symptom, other));
    return same ? [isRegressed(same) ? symptom : { ...symptom, finding: same.finding }] : [];
  });
  return withAttemptsChecked(left.length > 0 ? left : stillFailing(lastGood, seen), seen);
}

/** Regressions stay. While one goes on its figures are renewed, and it keeps its start. */
function remembered(
  known: readonly Symptom[],
  found: readonly Symptom[],
  buckets: readonly Bucket[],
  now: number,
): Symptom[] {
  const kept = known.filter(isRegressed).map((old) => {
    const same = found.find((symptom) => isSameSymptom(symptom, old));
    if (same && isRegressed(same)) return recounted({ ...same, since: Math.min(old.since, same.since) }, buckets);
    return same && old.until === undefined ? recounted(old, buckets) : { ...old, until: old.until ?? now };
  });
  const added = found.filter((symptom) => !kept.some((old) => isSameSymptom(symptom, old)));
  const all = [...kept, ...added];
  return all.some(isRegressed) ? all.filter(isRegressed) : all;
}

/** Nobody watched, and nothing happened in the group either: the broker or its database was down. */
function wasOutage({ history, now }: WatchInput, judgedTo: number): boolean {
  const times = between(history.buckets, judgedTo, now).map(({ at }) => at);
  return [...times, now].some((at, index) => at - (times[index - 1] ?? judgedTo) > OUTAGE_MS);
}

/** Judges a group from where `known` stopped until now, or until its watch ends. */
export function watchGroup(input: WatchInput, known: Watch | undefined): Watch {
  const { release, history, facts, now } = input;
  const end = watchEnd(history, release.at, input.others);
  const to = Math.max(Math.min(end, now + 1), release.at);
  const from = known?.judgedTo ?? release.at;
  const excused = facts.paused || (known !== undefined && wasOutage(input, from));
  const excusedUntil = excused ? to : (known?.excusedUntil ?? 0);
  let symptoms = known?.symptoms ?? [];
  let regressedAt = known?.regressedAt ?? null;
  const look = (at: number, closed: boolean): void => {
    const seen = observe(input, at, closed, excusedUntil);
    symptoms = remembered(symptoms, judgeAgainst(input.baselines, seen), seen.buckets, at);
    if (symptoms.some(isRegressed)) regressedAt ??= at;
  };
  const stepMs = Math.max(REPLAY_STEP_MS, history.buckets.at(-1)?.step ?? 0);
  for (let at = ceilTo(from + stepMs, stepMs); at < to; at += stepMs) look(at, false);
  look(to, to === end);
  // Doubts from the last minute of a long watch belong to the next deploy, or to chance.
  if (to === end && regressedAt === null && end - release.at >= 3 * MINUTE_MS) {
    const earlier = judgeAgainst(input.baselines, observe(input, end - DEPLOY_MS, false, excusedUntil));
    const left = symptoms.filter(
      (symptom) => symptom.finding !== "doubtful" || earlier.some((other) => isSameSymptom(symptom, other)),
    );
    symptoms = withAttemptsChecked(left, observe(input, end, true, excusedUntil));
  }
  return { symptoms, regressedAt, excusedUntil, judgedTo: to, over: now >= end + FOLDED_MS };
}
