import { SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import { DEAD_REASONS, type DeadReason } from "../../contract/states.ts";
import { attemptsOf } from "../insight/rates.ts";
import type { Baseline } from "./baseline.ts";
import { checkRise } from "./check-rise.ts";
import { arrivalsOf, between, type HistoryBucket, sumBetween } from "./history.ts";
import { deathsBy, type Point, pointsOf } from "./measures.ts";
import type { Observation } from "./observation.ts";
import { rateOf, type Share } from "./statistics.ts";
import { DEPLOY_MS, ENOUGH_ATTEMPTS, isRegressed, LEAST_FAILURES, type Symptom } from "./symptom.ts";
import type { Usual } from "./usual.ts";

/** Takes off the unusual deaths that redrives explain, and those of deliveries that were retrying at the release. */
function withoutInherited({ baseline, buckets }: Observation, reason: DeadReason, points: Point[]): Point[] {
  const redrives = buckets.filter(({ redriven }) => redriven > 0);
  const usualRate = rateOf(baseline.deaths[reason].calm);
  let left = reason === "exhausted" ? Math.max(baseline.levels.backlog - baseline.levels.due, 0) : 0;
  for (const point of points) {
    while (redrives[0] && redrives[0].at <= point.at) left += redrives.shift()?.redriven ?? 0;
    const taken = Math.min(left, Math.max(point.hits - Math.round(usualRate * point.trials), 0));
    point.hits -= taken;
    left -= taken;
  }
  return points;
}

/** Retries take time to run out, so a short baseline shows fewer deaths than its failures were going to bring. */
function usualExhaustion({ deaths, failures, retryFailureRate }: Baseline): Usual {
  const failing = Math.max(rateOf(failures.calm), rateOf(failures.lately));
  const expected = failing * Math.max(retryFailureRate, failing);
  const raised = ({ hits, trials }: Share): Share => ({ hits: Math.max(hits, Math.round(expected * trials)), trials });
  return { ...deaths.exhausted, calm: raised(deaths.exhausted.calm), all: raised(deaths.exhausted.all) };
}

/** Whether messages die of a wait that the release did not cause: an old backlog, or more traffic than ever. */
function isOverloaded({ baseline, history, now }: Observation, since: number): boolean {
  const usualAttempts = (baseline.attemptsPerSecond * (now - since)) / SECOND_MS;
  const surge = sumBetween(history, since, now, arrivalsOf) > 1.25 * usualAttempts;
  return (baseline.wasBehind || surge) && sumBetween(history, since, now, attemptsOf) >= 0.5 * usualAttempts;
}

function checkDeathsBy(seen: Observation, reason: DeadReason): Symptom[] {
  const { baseline, buckets, now } = seen;
  if (sumBy(buckets, (bucket) => bucket[reason]) < LEAST_FAILURES) return [];
  const measure = deathsBy(reason);
  const usual = reason === "exhausted" ? usualExhaustion(baseline) : baseline.deaths[reason];
  const waited = reason === "expired" || reason === "overflow";
  const points = withoutInherited(seen, reason, pointsOf(measure, buckets));
  // After a pause or an outage, consumers need a while to come back and catch up.
  if (waited) for (const point of points) if (point.at < seen.excusedUntil + DEPLOY_MS) point.hits = 0;
  const rise = checkRise(seen, measure, usual, points, true);
  if (!rise) return [];
  const { since, until } = rise;
  const finding = waited && isOverloaded(seen, since) ? "doubtful" : rise.finding;
  const during = between(buckets, since, until ?? now);
  const count = sumBy(during, measure.hits);
  const rate = rateOf({ hits: count, trials: sumBy(during, ({ succeeded, died }) => succeeded + died) });
  const rateBefore = rateOf({ hits: baseline.deaths[reason].calm.hits, trials: baseline.finished });
  return [{ kind: reason, finding, since, until, count, rate, rateBefore }];
}

/** Figures that 0.1 wrote give each death under every reason, which suits only a baseline. */
function withoutGuessedReasons(bucket: HistoryBucket): HistoryBucket {
  const isGuessed = sumBy([...DEAD_REASONS], (reason) => bucket[reason]) > bucket.died;
  return isGuessed ? { ...bucket, rejected: 0, expired: 0, overflow: 0 } : bucket;
}

/** Dead letters, for each reason on its own. */
export function checkDeaths(observed: Observation): Symptom[] {
  if (sumBy(observed.buckets, ({ died }) => died) < LEAST_FAILURES) return [];
  const seen = { ...observed, buckets: observed.buckets.map(withoutGuessedReasons) };
  const { baseline, buckets, releasedAt } = seen;
  // The guesses count among a baseline's chances to die, so the one reason that keeps its guess needs them all.
  const symptoms = DEAD_REASONS.flatMap((reason) => checkDeathsBy(reason === "exhausted" ? observed : seen, reason));
  if (Math.max(baseline.finished, baseline.attempts) >= ENOUGH_ATTEMPTS || symptoms.some(isRegressed)) return symptoms;
  const count = sumBy(buckets, ({ expired, overflow }) => expired + overflow);
  return count < LEAST_FAILURES
    ? []
    : [{ kind: "died_without_baseline", finding: "doubtful", since: releasedAt, count }];
}
