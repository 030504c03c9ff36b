import path from "node:path";
import { stripVTControlCharacters } from "node:util";

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
  /** For each test that failed: its file, its name, and the start of its error. */
  failures: string[];
}

export interface VitestReport {
  numTotalTests: number;
  numPassedTests: number;
  numFailedTests: number;
  testResults: {
    name: string;
    message: string;
    assertionResults: { fullName: string; status: string; failureMessages: string[] }[];
  }[];
}

interface PlaywrightSuite {
  suites?: PlaywrightSuite[];
  specs: { file: string; title: string; tests: { results: { error?: { message?: string } }[] }[] }[];
}

export interface PlaywrightReport {
  stats: { expected: number; unexpected: number; flaky: number; skipped: number };
  suites: PlaywrightSuite[];
}

export const NO_TESTS: TestCounts = { passed: 0, failed: 0, skipped: 0, failures: [] };

export function vitestCounts(report: VitestReport): TestCounts {
  const { numTotalTests: total, numPassedTests: passed, numFailedTests: failed } = report;
  const failures = report.testResults.flatMap(({ name, message, assertionResults }) => {
    const file = path.relative(process.cwd(), name);
    const ofTests = assertionResults
      .filter(({ status }) => status === "failed")
      .map(({ fullName, failureMessages }) => failureText(`${file} > ${fullName}`, failureMessages.join("\n")));
    return message ? [failureText(file, message), ...ofTests] : ofTests;
  });
  return { passed, failed, skipped: total - passed - failed, failures };
}

/** A test that passed only when it was tried again has failed. */
export function playwrightCounts({ stats, suites }: PlaywrightReport): TestCounts {
  const failures = suites.flatMap(suiteFailures);
  return { passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped, failures };
}

function suiteFailures({ specs, suites = [] }: PlaywrightSuite): string[] {
  const own = specs.flatMap(({ file, title, tests }) => {
    const error = tests.flatMap(({ results }) => results).find((result) => result.error)?.error;
    return error ? [failureText(`${file} > ${title}`, error.message ?? "")] : [];
  });
  return [...own, ...suites.flatMap(suiteFailures)];
}

function failureText(name: string, error: string): string {
  const lines = stripVTControlCharacters(error)
    .split("\n")
    .map((line) => line.trim().slice(0, 300))
    .filter((line) => line !== "" && !line.includes("node_modules"));
  return [name, ...lines.slice(0, 3)].join("\n    ");
}

/** A step that fails outside any test, as lint or a file that does not load, counts as one failure. */
export function stepCounts(succeeded: boolean, tests: TestCounts): TestCounts {
  return succeeded ? tests : { ...tests, failed: Math.max(tests.failed, 1) };
}

export function closingLine(steps: TestCounts[]): string {
  const sum = (kind: "passed" | "failed" | "skipped"): number =>
    steps.reduce((total, counts) => total + counts[kind], 0);
  return `${sum("passed")} passed, ${sum("failed")} failed${sum("skipped") > 0 ? `, ${sum("skipped")} skipped` : ""}`;
}
