import { BAD_RELEASES } from "./bad-releases.ts";
import { GOOD_RELEASES } from "./good-releases.ts";
import { HELD_OUT_BAD, HELD_OUT_GOOD } from "./held-out.ts";
import { play } from "./play.ts";
import type { Kind } from "./scenario.ts";

export const RATES = [0.2, 10, 1000];
export const BAD_KINDS = [...BAD_RELEASES, ...HELD_OUT_BAD];
export const GOOD_KINDS = [...GOOD_RELEASES, ...HELD_OUT_GOOD];

/** The rules were tuned on seeds below 3,000. */
export const freshSeeds = (count: number) => Array.from({ length: count }, (_, index) => 3000 + index);

/** For each seed, the seconds from the onset until the verdict was `regressed`, or null if it never was. */
export function playKind(kind: Kind, rate: number, seeds: number[], seconds?: number) {
  return seeds.map((seed) => play(kind, rate, seed, BAD_KINDS.includes(kind), seconds).regressedAfter);
}

export function shareWithin(results: (number | null)[], seconds: number) {
  return results.filter((after) => after !== null && after <= seconds).length / results.length;
}
