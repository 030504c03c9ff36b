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

export function isSignedOut(error: Error): boolean {
  return error instanceof ApiError && error.problem.code === "unauthenticated";
}

/** Whether asking again may help: the broker was away or busy or the session had ended, and the request was not at fault. */
export function isOutage(error: Error): boolean {
  if (!(error instanceof ApiError)) return true;
  return error.problem.status >= 500 || error.problem.status === 429 || isSignedOut(error);
}
