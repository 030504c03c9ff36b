import { expect, test } from "vitest";
import { chanceOfRise } from "../../broker/judging/statistics.ts";

test("the chance of a rise is the hypergeometric tail", () => {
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
    const chance = chanceOfRise({ hits: a, trials: n }, { hits: b, trials: m });
    expect(chance / (Number(ways) / Number(choose(n + m, a + b)))).toBeCloseTo(1, 6);
  }
});
