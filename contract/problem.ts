import type { ProblemExtensions } from "./refusals.ts";

/** Every error code, with its HTTP status. Codes are stable. */
export const PROBLEM_STATUS = {
  invalid_json: 400,
  invalid_request: 400,
  limit_exceeded: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  topic_not_found: 404,
  group_not_found: 404,
  message_not_found: 404,
  method_not_allowed: 405,
  request_timeout: 408,
  conflict: 409,
  idempotency_conflict: 409,
  not_applicable: 409,
  not_empty: 409,
  not_a_stream: 409,
  offset_removed: 409,
  too_large: 413,
  group_full: 429,
  rate_limited: 429,
  internal: 500,
  overloaded: 503,
  database_unavailable: 503,
  shutting_down: 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** An RFC 9457 problem document. */
export interface ProblemDocument extends ProblemExtensions {
  type: string;
  title: string;
  status: number;
  code: string;
  detail: string;
}

/** A refusal whose message is meant for the caller: it names the cause and the cure. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly code: ProblemCode;
  readonly status: number;
  /** More members of the document. `retryAfterSeconds` also sets `Retry-After`. */
  readonly extensions: ProblemExtensions;

  constructor(code: ProblemCode, detail: string, extensions: ProblemExtensions = {}) {
    super(detail);
    this.code = code;
    this.status = PROBLEM_STATUS[code];
    this.extensions = extensions;
  }

  toDocument(): ProblemDocument {
    const words = this.code.replaceAll("_", " ");
    return {
      type: `urn:glassmq:problem:${this.code}`,
      title: words.charAt(0).toUpperCase() + words.slice(1),
      status: this.status,
      code: this.code,
      detail: this.message,
      ...this.extensions,
    };
  }
}
