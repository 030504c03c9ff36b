import path from "node:path";
import { expect, test } from "vitest";
import { closingLine, NO_TESTS, playwrightCounts, stepCounts, vitestCounts } from "../../scripts/test-counts.ts";

test("the closing line adds up both runners, and a flaky test has failed", () => {
  const vitest = vitestCounts({ numTotalTests: 10, numPassedTests: 7, numFailedTests: 2, testResults: [] });
  const playwright = playwrightCounts({ stats: { expected: 3, unexpected: 0, flaky: 1, skipped: 0 }, suites: [] });
  expect(closingLine([stepCounts(false, vitest), stepCounts(true, playwright)])).toBe("10 passed, 3 failed, 1 skipped");
});

test("a step that fails outside any test counts as a failure, and one that passes counts as nothing", () => {
  const allPassed = vitestCounts({ numTotalTests: 5, numPassedTests: 5, numFailedTests: 0, testResults: [] });
  expect(closingLine([stepCounts(true, NO_TESTS), stepCounts(true, allPassed)])).toBe("5 passed, 0 failed");
  expect(closingLine([stepCounts(false, NO_TESTS), stepCounts(false, allPassed)])).toBe("5 passed, 2 failed");
});

test("each failed test is named with the start of its error, and so is a file that does not load", () => {
  const stack = "Error: 1 is not 2\n    at node_modules/runner.js:1:1\n    at test/a.test.ts:7:3";
  const assertionResults = [
    { fullName: "adds", status: "failed", failureMessages: [stack] },
    { fullName: "subtracts", status: "passed", failureMessages: [] },
  ];
  const testResults = [
    { name: path.resolve("a.test.ts"), message: "", assertionResults },
    { name: path.resolve("b.test.ts"), message: "Unexpected token", assertionResults: [] },
  ];
  expect(vitestCounts({ numTotalTests: 2, numPassedTests: 1, numFailedTests: 1, testResults }).failures).toEqual([
    "a.test.ts > adds\n    Error: 1 is not 2\n    at test/a.test.ts:7:3",
    "b.test.ts\n    Unexpected token",
  ]);

  const specs = [
    { file: "c.spec.ts", title: "opens", tests: [{ results: [{}] }] },
    { file: "c.spec.ts", title: "clicks", tests: [{ results: [{ error: { message: "\x1b[31mhidden\x1b[0m" } }, {}] }] },
  ];
  const stats = { expected: 1, unexpected: 0, flaky: 1, skipped: 0 };
  expect(playwrightCounts({ stats, suites: [{ specs: [], suites: [{ specs }] }] }).failures).toEqual([
    "c.spec.ts > clicks\n    hidden",
  ]);
});
