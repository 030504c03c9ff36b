/** So many hits, such as failures, in so many trials, such as attempts. */
export interface Share {
  hits: number;
  trials: number;
}

export const NO_TRIALS: Share = { hits: 0, trials: 0 };

export function rateOf({ hits, trials }: Share): number {
  return trials > 0 ? Math.min(hits / trials, 1) : 0;
}

export function pooled(shares: readonly Share[]): Share {
  const sum = { hits: 0, trials: 0 };
  for (const { hits, trials } of shares) {
    sum.hits += hits;
    sum.trials += trials;
  }
  return sum;
}

export function without(all: Share, part: Share): Share {
  return { hits: all.hits - part.hits, trials: all.trials - part.trials };
}

/** Stirling's series, which is good to 1e-8 from 10 on. */
function logFactorial(n: number): number {
  if (n < 10) return logFactorial(n + 1) - Math.log(n + 1);
  return n * Math.log(n) - n + Math.log(2 * Math.PI * n) / 2 + 1 / (12 * n) - 1 / (360 * n ** 3);
}

function logChoose(n: number, k: number): number {
  return logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}

/**
 * Fisher's exact test, one-sided: if both sides had one rate, the chance that at least this many of the hits would
 * fall after. It is 1 for a rate that did not rise.
 */
export function chanceOfRise(before: Share, after: Share): number {
  if (before.trials === 0 || rateOf(after) <= rateOf(before)) return 1;
  const [earlier, later, laterHits] = [before.trials, after.trials, Math.min(after.hits, after.trials)];
  const hits = before.hits + laterHits;
  let term = Math.exp(logChoose(later, laterHits) + logChoose(earlier, before.hits) - logChoose(earlier + later, hits));
  let chance = 0;
  for (let count = laterHits; term > chance * 1e-12; count++) {
    chance += term;
    term *= ((later - count) * (hits - count)) / ((count + 1) * (earlier - hits + count + 1));
  }
  return Math.min(chance, 1);
}

function logLikelihood(hits: number, trials: number): number {
  if (hits <= 0 || hits >= trials) return 0;
  return hits * Math.log(hits / trials) + (trials - hits) * Math.log(1 - hits / trials);
}

/** How much better two rates explain the two shares than one rate does, as the log of the likelihood ratio. */
export function evidenceOfChange(a: Share, b: Share): number {
  const together = logLikelihood(a.hits + b.hits, a.trials + b.trials);
  return logLikelihood(a.hits, a.trials) + logLikelihood(b.hits, b.trials) - together;
}

/** The value that this share of the values does not exceed; 0 if there are none. */
export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(Math.ceil(share * values.length) - 1, 0)] ?? 0;
}
