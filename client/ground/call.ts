/** One call of the HTTP API. */
export interface Call {
  method: string;
  path: string;
  /** JSON text. */
  body?: string;
  idempotencyKey?: string;
  /** How long the broker may hold the call on purpose. */
  waitMs?: number;
  /** Cuts the call off. */
  signal?: AbortSignal;
  /** Lets the try that is under way finish, and makes its failure final. */
  stopRetrying?: AbortSignal;
  /** Picks failures that are not retried, though they may pass. */
  isFinal?: (error: unknown) => boolean;
}
