import { DEAD_REASONS, type DeadReason } from "../../contract/states.ts";
import { attemptsOf, sumBy } from "../insight/rates.ts";
import { checkRise, type JudgedRise } from "./check-rise.ts";
import { arrivalsOf, between, sumBetween } from "./history.ts";
import { causesIn, deathsBy, FAILURES, failuresOf, type Point, pointsOf, shownShare } from "./measures.ts";
import type { Observation } from "./observation.ts";
import { chanceOfRise, pooled, rateOf } from "./statistics.ts";
import { ENOUGH_ATTEMPTS, type Symptom } from "./symptom.ts";
import type { Usual } from "./usual.ts";

const MOST_CAUSES_TESTED = 12;
const MOST_CAUSES_TOLD = 3;
const LEAST_FAILURES = 3;
const GOOD_WITHOUT_BASELINE = 0.01;

function failureSymptom(seen: Observation, rise: JudgedRise, usual: Usual, fingerprint?: string): Symptom {
  return {
    kind: rise.beganBefore ? "failed_before" : fingerprint ? "cause" : "failures",
    finding: rise.finding,
    since: rise.since,
    rate: rateOf(shownShare(between(seen.buckets, rise.since, seen.now), fingerprint)),
    rateBefore: usual.shownRate,
    fingerprint,
  };
}

function wordsOf(title = ""): Set<string> {
  return new Set(title.toLowerCase().match(/\p{Script=Han}|[\p{L}\p{N}]+/gu));
}

function isSimilar(a: Set<string>, b: Set<string>): boolean {
  return [...a].filter((word) => b.has(word)).length > Math.max(a.size, b.size) / 2;
}

/** Whether the release only changed the words of an old error: one with a similar title fell as this one rose. */
function isReworded({ baseline, buckets, facts, now }: Observation, fingerprint: string, rise: JudgedRise): boolean {
  const words = wordsOf(facts.titleOf(fingerprint));
  return Object.entries(baseline.causes).some(([former, { all }]) => {
    if (former === fingerprint || !isSimilar(words, wordsOf(facts.titleOf(former)))) return false;
    const left = pooled(pointsOf(failuresOf(former), between(buckets, rise.since, now)));
    const together = { hits: left.hits + rise.after.hits, trials: left.trials };
    const roseTogether = chanceOfRise(all, together) < 1e-5 && rateOf(together) > 1.25 * rateOf(all);
    return !roseTogether && rateOf(left) < rateOf(all) - rateOf(rise.after) / 4;
  });
}

function checkCauses(seen: Observation): Symptom[] {
  const { baseline, buckets } = seen;
  return causesIn(buckets)
    .slice(0, MOST_CAUSES_TESTED)
    .flatMap(([fingerprint, failed]) => {
      if (failed < LEAST_FAILURES) return [];
      const [measure, usual] = [failuresOf(fingerprint), baseline.causes[fingerprint] ?? baseline.otherCauses];
      const rise = checkRise(seen, measure, usual, pointsOf(measure, buckets), false);
      if (!rise || rise.beganBefore || isReworded(seen, fingerprint, rise)) return [];
      return [failureSymptom(seen, rise, usual, fingerprint)];
    })
    .slice(0, MOST_CAUSES_TOLD);
}

/** All failures together, and each cause on its own. */
export function checkFailures(seen: Observation): Symptom[] {
  const { baseline, buckets, releasedAt } = seen;
  if (sumBy(buckets, ({ firstFailed }) => firstFailed) < LEAST_FAILURES) return [];
  const points = pointsOf(FAILURES, buckets);
  const rise = checkRise(seen, FAILURES, baseline.failures, points, false);
  if (baseline.attempts < ENOUGH_ATTEMPTS && rise?.finding !== "regressed") {
    if (rateOf(pooled(points)) <= GOOD_WITHOUT_BASELINE) return [];
    return [{ kind: "no_baseline", finding: "doubtful", since: releasedAt, rate: rateOf(shownShare(buckets)) }];
  }
  return [...(rise ? [failureSymptom(seen, rise, baseline.failures)] : []), ...checkCauses(seen)];
}

/** Takes off the first deaths, as many as there were deliveries in trouble from before the release. */
function withoutInherited(points: Point[], inherited: number): Point[] {
  let left = inherited;
  for (const point of points) {
    const taken = Math.min(left, point.hits);
    point.hits -= taken;
    left -= taken;
  }
  return points;
}

/** Whether messages die of a wait that the release did not cause: an old backlog, or more traffic than ever. */
function isOverloaded({ baseline, history, now }: Observation, since: number): boolean {
  const usualAttempts = (baseline.attemptsPerSecond * (now - since)) / 1000;
  const wasBehind = baseline.levels.due > 10 * baseline.attemptsPerSecond && baseline.dueGrowthPerSecond > 0;
  const surge = sumBetween(history, since, now, arrivalsOf) > 1.25 * usualAttempts;
  return (wasBehind || surge) && sumBetween(history, since, now, attemptsOf) >= 0.5 * usualAttempts;
}

function checkDeathsBy(seen: Observation, reason: DeadReason): Symptom[] {
  const { baseline, buckets } = seen;
  if (sumBy(buckets, (bucket) => bucket[reason]) < LEAST_FAILURES) return [];
  const waited = reason === "expired" || reason === "overflow";
  const retrying = reason === "exhausted" ? Math.max(baseline.levels.backlog - baseline.levels.due, 0) : 0;
  const inherited = retrying + sumBy(buckets, ({ redriven }) => redriven);
  const [measure, usual] = [deathsBy(reason), baseline.deaths[reason]];
  const rise = checkRise(seen, measure, usual, withoutInherited(pointsOf(measure, buckets), inherited), true);
  if (!rise) return [];
  const finding = waited && isOverloaded(seen, rise.since) ? "doubtful" : rise.finding;
  const died = pooled(pointsOf(measure, between(buckets, rise.since, seen.now)));
  return [
    { kind: reason, finding, since: rise.since, count: died.hits, rate: rateOf(died), rateBefore: rateOf(usual.calm) },
  ];
}

/** Dead letters, for each reason on its own. */
export function checkDeaths(seen: Observation): Symptom[] {
  const { baseline, buckets, releasedAt } = seen;
  const symptoms = DEAD_REASONS.flatMap((reason) => checkDeathsBy(seen, reason));
  if (baseline.finished >= ENOUGH_ATTEMPTS || symptoms.some(({ finding }) => finding === "regressed")) return symptoms;
  const count = sumBy(buckets, ({ expired, overflow }) => expired + overflow);
  return count < LEAST_FAILURES
    ? []
    : [{ kind: "died_without_baseline", finding: "doubtful", since: releasedAt, count }];
}
