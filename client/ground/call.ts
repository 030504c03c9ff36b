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
  /** Tells the broker that the caller has gone, and still takes an answer that is already on its way. */
  hangUp?: AbortSignal;
  /** With several addresses, a silence this long is enough to go on to the next. */
  failOverMs?: number;
  /** Lets the try that is under way finish, and makes its failure final. */
  stopRetrying?: AbortSignal;
  /** Picks failures that are not retried, though they may pass. */
  isFinal?: (error: unknown) => boolean;
}
