import { sumBy } from "../../contract/lists.ts";
import { checkRise, type JudgedRise } from "./check-rise.ts";
import { between } from "./history.ts";
import { causesIn, FAILURES, failuresOf, pointsOf, shownShare } from "./measures.ts";
import type { Observation } from "./observation.ts";
import { isSurelyMaterial } from "./rise.ts";
import { chanceOfRise, pooled, rateOf } from "./statistics.ts";
import { ENOUGH_ATTEMPTS, LEAST_FAILURES, type Symptom } from "./symptom.ts";
import type { Usual } from "./usual.ts";

const MOST_CAUSES_TESTED = 12;
const MOST_CAUSES_TOLD = 3;
const GOOD_WITHOUT_BASELINE = 0.01;

function failureSymptom(seen: Observation, rise: JudgedRise, usual: Usual, fingerprint?: string): Symptom {
  return {
    kind: rise.beganBefore ? "failed_before" : fingerprint ? "cause" : "failures",
    finding: rise.finding,
    since: rise.since,
    until: rise.until,
    rate: rateOf(shownShare(between(seen.buckets, rise.since, rise.until ?? seen.now), fingerprint)),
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
    const roseTogether = isSurelyMaterial(FAILURES, all, together) && chanceOfRise(all, together) < 1e-5;
    return !roseTogether && rateOf(left) <= Math.max(rateOf(all) - rateOf(rise.after) / 3, rateOf(all) / 4);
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
