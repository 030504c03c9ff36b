import type { ProblemDocument } from "../../contract/problem.ts";

/** A call that the broker refused, or that never got an answer. */
export class GlassMQError extends Error {
  override readonly name = "GlassMQError";
  /**
   * The broker's code, or one of the client's: `unreachable`, `bad_answer`, `buffer_full` and `closed`; and from a wait for
   * a result, `dead`, `cancelled` and `timeout`.
   */
  readonly code: string;
  /** Absent when no answer came. */
  readonly status: number | undefined;
  readonly problem: ProblemDocument | undefined;
  /** The message whose result was awaited. */
  readonly messageId: string | undefined;

  constructor(
    code: string,
    message: string,
    details: { status?: number; problem?: ProblemDocument; cause?: unknown; messageId?: string } = {},
  ) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.status = details.status;
    this.problem = details.problem;
    this.messageId = details.messageId;
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof GlassMQError && error.code === code;
}

/** Whether the same request may succeed a moment later, or on another node. */
export function isPassing(error: unknown): boolean {
  if (!(error instanceof GlassMQError)) return false;
  // A full group is the broker's way to tell the publisher to slow down, so the publisher hears it at once.
  if (error.code === "group_full") return false;
  const { code, status = 0 } = error;
  return code === "unreachable" || status === 408 || status === 429 || status >= 500;
}

/** Whether another transaction holds the topic's row. That may pass too, and other topics are served meanwhile. */
export function isTopicLocked(error: unknown): boolean {
  return error instanceof GlassMQError && error.problem?.reason === "topic_locked";
}

/** Whether a message is malformed or too large, so that it will never be taken as it is. */
export function isBadMessage(error: unknown): boolean {
  return error instanceof GlassMQError && (error.status === 400 || error.status === 413);
}

/** Whether a batch may have been refused for the sake of only some of its messages. */
export function blamesMessage(error: unknown): boolean {
  return isBadMessage(error) || hasCode(error, "group_full") || hasCode(error, "group_not_found");
}

/** Returns the option, or throws an error that names it. */
export function wholeNumber(name: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new RangeError(`${name} must be a whole number from ${min} to ${max}, not ${String(value)}.`);
}

/** `setTimeout` fires at once when given more. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
