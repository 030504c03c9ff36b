import type { ProblemDocument } from "@/contract/problem.ts";

/** The broker's refusal. Any other error means that no answer came. */
export class ApiError extends Error {
  readonly problem: ProblemDocument;

  constructor(problem: ProblemDocument) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** A write that got no answer, and so may or may not have happened. */
export class UnconfirmedError extends Error {}

/** Whether asking again may help: the broker was away or busy, and the request itself was not at fault. */
export function isOutage(error: Error): boolean {
  return !(error instanceof ApiError) || error.problem.status >= 500 || error.problem.status === 429;
}
