/** Both ends are included. Null leaves one open. */
export interface Bounds {
  min: number | null;
  max: number | null;
}

/** An end stays open unless closing it leaves out this much more of the successes than of the failures. */
const LEAST_GAIN = 0.01;

/** The bounds within which the share of the failures' measures most exceeds the share of the successes'. */
export function bestBounds(ofFailures: readonly number[], ofSuccesses: readonly number[]): Bounds | undefined {
  if (ofFailures.length === 0 || ofSuccesses.length === 0) return undefined;
  const [failures, successes] = [Float64Array.from(ofFailures).sort(), Float64Array.from(ofSuccesses).sort()];
  let [f, s] = [0, 0];
  // `lead` is the failures' share up to a measure, less the successes'. The best bounds span its largest rise.
  const lead = (): number => f / failures.length - s / successes.length;
  let lowest = { lead: Number.POSITIVE_INFINITY, min: 0 };
  let best = { before: 0, after: 0, min: 0, max: 0 };
  while (f < failures.length) {
    const measure = failures[f] ?? 0;
    while ((successes[s] ?? measure) < measure) s++;
    if (lead() < lowest.lead) lowest = { lead: lead(), min: measure };
    while (failures[f] === measure) f++;
    while (successes[s] === measure) s++;
    if (lead() - lowest.lead > best.after - best.before)
      best = { before: lowest.lead, after: lead(), min: lowest.min, max: measure };
  }
  const bounds = { min: best.before < -LEAST_GAIN ? best.min : null, max: best.after > LEAST_GAIN ? best.max : null };
  return bounds.min === null && bounds.max === null ? undefined : bounds;
}
