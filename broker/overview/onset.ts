import type { Bucket } from "../../db/insight/series.ts";
import { sumOf, type VersionTally } from "../../db/insight/tally.ts";
import { attemptsOf, failureRate, groupedBy, type Outcomes } from "../insight/rates.ts";
import { judge } from "../releases/verdict.ts";

export interface Onset {
  at: number;
  before: Outcomes;
  after: Outcomes;
}

function logLikelihood(outcomes: Outcomes): number {
  const term = (count: number): number => (count > 0 ? count * Math.log(count / attemptsOf(outcomes)) : 0);
  return term(outcomes.succeeded) + term(outcomes.failed);
}

function less(all: Outcomes, part: Outcomes): Outcomes {
  return { succeeded: all.succeeded - part.succeeded, failed: all.failed - part.failed };
}

/** The moment at which one rise in the failure rate best explains the buckets, if that rise counts as a regression. */
export function findOnset(buckets: readonly Bucket[]): Onset | undefined {
  const all = sumOf(buckets);
  let best: Onset | undefined;
  let bestFit = Number.NEGATIVE_INFINITY;
  let after: Outcomes = all;
  for (const [at, together] of [...groupedBy(buckets, (bucket) => bucket.at)].sort(([a], [b]) => a - b)) {
    const before = less(all, after);
    const fit = logLikelihood(before) + logLikelihood(after);
    const rises = attemptsOf(before) > 0 && failureRate(after) > failureRate(before);
    if (rises && fit >= bestFit) [best, bestFit] = [{ at, before, after }, fit];
    after = together.reduce(less, after);
  }
  return best && judge(best.before, best.after) === "regressed" ? best : undefined;
}

/** The consumer version that fails beyond chance more than all the others together, if there is one. */
export function worstVersion(buckets: readonly Bucket[]): string | null {
  const all = sumOf(buckets);
  const outcomesOf = ({ attempts, failed }: VersionTally): Outcomes => ({ succeeded: attempts - failed, failed });
  const [worst] = [...all.versions]
    .filter(([, tally]) => judge(less(all, outcomesOf(tally)), outcomesOf(tally)) === "regressed")
    .sort(([, a], [, b]) => b.failed - a.failed);
  return worst?.[0] ?? null;
}
