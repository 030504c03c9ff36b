import { sumBy } from "../../contract/lists.ts";
import type { Totals } from "../../db/insight/totals.ts";
import { attemptsOf } from "../insight/rates.ts";
import { causesIn } from "./measures.ts";
import { chanceOfRise, rateOf } from "./statistics.ts";

const MOST_COUNTED = 30;
const MOST_RISEN = 5;

/** Attempts, and how many of them each of the commonest causes failed. It is stored as JSON. */
export interface CauseShares {
  attempts: number;
  failed: Record<string, number>;
}

export interface RisenCause {
  fingerprint: string;
  failures: number;
  /** Shares of all attempts. */
  rate: number;
  rateBefore: number | null;
}

export function causeSharesOf(buckets: readonly Totals[], earlier?: CauseShares): CauseShares {
  const failed = new Map(Object.entries(earlier?.failed ?? {}));
  for (const [fingerprint, count] of causesIn(buckets)) failed.set(fingerprint, (failed.get(fingerprint) ?? 0) + count);
  return {
    attempts: (earlier?.attempts ?? 0) + sumBy(buckets, attemptsOf),
    failed: Object.fromEntries([...failed].sort(([, a], [, b]) => b - a).slice(0, MOST_COUNTED)),
  };
}

/** The causes that became clearly more common, new or not. The one that added the most failures comes first. */
export function risenCauses(before: CauseShares, after: CauseShares): RisenCause[] {
  const all = Object.entries(after.failed).map(([fingerprint, failures]) => {
    const earlier = { hits: before.failed[fingerprint] ?? 0, trials: before.attempts };
    const later = { hits: failures, trials: after.attempts };
    const cause = {
      fingerprint,
      failures,
      rate: rateOf(later),
      rateBefore: before.attempts > 0 ? rateOf(earlier) : null,
    };
    const added = rateOf(later) - rateOf(earlier);
    return {
      cause,
      added,
      clear: before.attempts === 0 || (added > rateOf(earlier) / 4 && chanceOfRise(earlier, later) < 0.01),
    };
  });
  const sorted = all.filter(({ added }) => added > 0).sort((a, b) => b.added - a.added);
  return sorted
    .filter(({ clear }, index) => clear || index === 0)
    .slice(0, MOST_RISEN)
    .map(({ cause }) => cause);
}
