export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

export interface VitestReport {
  numTotalTests: number;
  numPassedTests: number;
  numFailedTests: number;
}

export interface PlaywrightReport {
  stats: { expected: number; unexpected: number; flaky: number; skipped: number };
}

export const NO_TESTS: TestCounts = { passed: 0, failed: 0, skipped: 0 };

export function vitestCounts({ numTotalTests, numPassedTests, numFailedTests }: VitestReport): TestCounts {
  return { passed: numPassedTests, failed: numFailedTests, skipped: numTotalTests - numPassedTests - numFailedTests };
}

/** A test that passed only when it was tried again has failed. */
export function playwrightCounts({ stats }: PlaywrightReport): TestCounts {
  return { passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped };
}

/** A step that fails outside any test, as lint or a file that does not load, counts as one failure. */
export function stepCounts(succeeded: boolean, tests: TestCounts): TestCounts {
  return succeeded ? tests : { ...tests, failed: Math.max(tests.failed, 1) };
}

export function closingLine(steps: TestCounts[]): string {
  const sum = (kind: keyof TestCounts): number => steps.reduce((total, counts) => total + counts[kind], 0);
  return `${sum("passed")} passed, ${sum("failed")} failed${sum("skipped") > 0 ? `, ${sum("skipped")} skipped` : ""}`;
}
