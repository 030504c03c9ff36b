import { expect, test } from "vitest";
import { closingLine, NO_TESTS, playwrightCounts, stepCounts, vitestCounts } from "../../scripts/test-counts.ts";

test("the closing line adds up both runners, and a flaky test has failed", () => {
  const vitest = vitestCounts({ numTotalTests: 10, numPassedTests: 7, numFailedTests: 2 });
  const playwright = playwrightCounts({ stats: { expected: 3, unexpected: 0, flaky: 1, skipped: 0 } });
  expect(closingLine([stepCounts(false, vitest), stepCounts(true, playwright)])).toBe("10 passed, 3 failed, 1 skipped");
});

test("a step that fails outside any test counts as a failure, and one that passes counts as nothing", () => {
  const allPassed = vitestCounts({ numTotalTests: 5, numPassedTests: 5, numFailedTests: 0 });
  expect(closingLine([stepCounts(true, NO_TESTS), stepCounts(true, allPassed)])).toBe("5 passed, 0 failed");
  expect(closingLine([stepCounts(false, NO_TESTS), stepCounts(false, allPassed)])).toBe("5 passed, 2 failed");
});
