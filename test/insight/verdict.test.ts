import { expect, test } from "vitest";
import { chanceOfRise, judge } from "../../broker/releases/verdict.ts";

const of = (failed: number, attempts: number) => ({ failed, succeeded: attempts - failed });

test.each([
  ["1 failure in 3 attempts", of(0, 1000), of(1, 3), "unknown"],
  ["no traffic", of(0, 0), of(0, 0), "unknown"],
  ["2% against 2%", of(2, 100), of(2, 100), "healthy"],
  ["2% against 4% of a few", of(2, 100), of(4, 100), "healthy"],
  ["a rise that is certain but slight", of(20_000, 1e6), of(21_000, 1e6), "healthy"],
  ["a fall", of(200, 1000), of(10, 1000), "healthy"],
  ["1% to 20%", of(1, 100), of(20, 100), "regressed"],
  ["1% to 20% of millions", of(1e5, 1e7), of(2e6, 1e7), "regressed"],
  ["every one of a few", of(0, 100), of(6, 6), "regressed"],
  ["a rise that may be chance", of(0, 40), of(5, 40), "doubtful"],
  ["a new group that works", of(0, 0), of(0, 100), "healthy"],
  ["a new group that fails", of(0, 0), of(50, 100), "doubtful"],
])("the finding on %s", (_, before, after, finding) => {
  expect(judge(before, after)).toBe(finding);
});

test("the chance is the hypergeometric tail", () => {
  const choose = (n: number, k: number): bigint =>
    k <= 0 ? BigInt(k === 0) : (choose(n, k - 1) * BigInt(n - k + 1)) / BigInt(k);
  for (const [a, n, b, m] of [
    [1, 4, 3, 4],
    [1, 100, 20, 100],
    [0, 40, 5, 40],
    [7, 300, 9, 120],
  ] as const) {
    let ways = 0n;
    for (let failed = b; failed <= a + b; failed++) ways += choose(m, failed) * choose(n, a + b - failed);
    expect(chanceOfRise(of(a, n), of(b, m)) / (Number(ways) / Number(choose(n + m, a + b)))).toBeCloseTo(1, 6);
  }
});
