import type { Finding } from "../../db/insight/releases.ts";
import { attemptsOf, failureRate, type Outcomes } from "../insight/rates.ts";

/** Small, because one release tests every group, and is looked at many times while it is watched. */
const BEYOND_CHANCE = 0.001;
const SUSPICIOUS = 0.1;
const LEAST_FAILURES = 5;
const LEAST_DOUBTFUL_FAILURES = 3;
const LEAST_RISE = 0.005;
const LEAST_ODDS_RATIO = 1.5;
const GOOD_WITHOUT_BASELINE = 0.01;
export const ENOUGH_ATTEMPTS = 30;

/** Stirling's series, which is good to 1e-8 from 10 on. */
function logFactorial(n: number): number {
  if (n < 10) return logFactorial(n + 1) - Math.log(n + 1);
  return n * Math.log(n) - n + Math.log(2 * Math.PI * n) / 2 + 1 / (12 * n) - 1 / (360 * n ** 3);
}

function logChoose(n: number, k: number): number {
  return logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}

/**
 * Fisher's exact test, one-sided: if both sides failed at one rate, the chance that at least this many of the
 * failures would fall after. Only for a rate that rose, where the terms shrink from the first.
 */
export function chanceOfRise(before: Outcomes, after: Outcomes): number {
  const failures = before.failed + after.failed;
  const [earlier, later] = [attemptsOf(before), attemptsOf(after)];
  let term = Math.exp(
    logChoose(later, after.failed) + logChoose(earlier, before.failed) - logChoose(earlier + later, failures),
  );
  let chance = 0;
  for (let failed = after.failed; term > chance * 1e-12; failed++) {
    chance += term;
    term *= ((later - failed) * (failures - failed)) / ((failed + 1) * (earlier - failures + failed + 1));
  }
  return Math.min(chance, 1);
}

/** With enough traffic any rise is beyond chance, so it must also be large enough to matter. */
function risesMaterially(before: Outcomes, after: Outcomes): boolean {
  return (
    failureRate(after) >= failureRate(before) + LEAST_RISE &&
    after.failed * before.succeeded >= LEAST_ODDS_RATIO * before.failed * after.succeeded
  );
}

/** Whether the failure rate got worse. docs/looking.md states the test. */
export function judge(before: Outcomes, after: Outcomes): Finding {
  const chance = risesMaterially(before, after) ? chanceOfRise(before, after) : 1;
  if (chance < BEYOND_CHANCE && after.failed >= LEAST_FAILURES) return "regressed";
  const noBaseline = attemptsOf(before) < ENOUGH_ATTEMPTS && failureRate(after) > GOOD_WITHOUT_BASELINE;
  if ((chance < SUSPICIOUS || noBaseline) && after.failed >= LEAST_DOUBTFUL_FAILURES) return "doubtful";
  return attemptsOf(after) < ENOUGH_ATTEMPTS || noBaseline ? "unknown" : "healthy";
}
