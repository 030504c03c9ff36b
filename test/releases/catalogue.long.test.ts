import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { BAD_KINDS, freshSeeds, GOOD_KINDS, playKind, RATES, shareWithin } from "./simulation/catalogue.ts";
import type { Kind } from "./simulation/scenario.ts";

const SEEDS = freshSeeds(Number(process.env.GLASSMQ_TEST_SEEDS ?? 15));

/** Prints the kinds that went wrong, and returns all results. */
async function playAll(kinds: Kind[], rate: number, isWrong: (after: number | null) => boolean) {
  const all: (number | null)[] = [];
  for (const kind of kinds) {
    const results = playKind(kind, rate, SEEDS);
    const wrong = results.filter(isWrong).length;
    if (wrong > 0) console.log(`${rate}/s, ${wrong} of ${results.length} wrong: ${kind.name}`);
    all.push(...results);
    await setImmediate();
  }
  return all;
}

describe.each(RATES)("at %d messages a second", { timeout: 3_600_000 }, (rate) => {
  // A quiet group needs longer to show enough.
  const [seconds, share] = rate >= 10 ? [120, 0.95] : [600, 0.6];

  test(`${share * 100}% of the bad releases are caught within ${seconds} s`, async () => {
    const results = await playAll(BAD_KINDS, rate, (after) => after === null || after > seconds);
    console.log(
      `${rate}/s, ${results.length} bad: ${shareWithin(results, 120)} in 2 minutes, ${shareWithin(results, 600)} in 10`,
    );
    expect(shareWithin(results, seconds)).toBeGreaterThanOrEqual(share);
  });

  test("under 1% of the good releases are ever called regressed", async () => {
    const results = await playAll(GOOD_KINDS, rate, (after) => after !== null);
    const accused = shareWithin(results, Number.POSITIVE_INFINITY);
    console.log(`${rate}/s, ${results.length} good: ${accused} called regressed`);
    expect(accused).toBeLessThan(0.01);
  });
});
