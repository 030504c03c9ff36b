import { expect, test } from "vitest";
import { BAD_RELEASES } from "./simulation/bad-releases.ts";
import { freshSeeds, playKind, shareWithin } from "./simulation/catalogue.ts";
import { GOOD_RELEASES } from "./simulation/good-releases.ts";

const SEEDS = freshSeeds(1);

test("at 10 messages a second, 95% of the bad releases are caught within 2 minutes", () => {
  const results = BAD_RELEASES.flatMap((kind) => playKind(kind, 10, SEEDS));
  expect(shareWithin(results, 120)).toBeGreaterThanOrEqual(0.95);
});

test("at 10 messages a second, no good release is called regressed in its first 4 minutes", () => {
  const accused = GOOD_RELEASES.filter((kind) => playKind(kind, 10, SEEDS, 240)[0] !== null);
  expect(accused.map(({ name }) => name)).toEqual([]);
});
