/** The optional fields of a message, kept as one JSON column that is NULL when there are none. */
export interface MessageFields {
  binary?: true;
  contentType?: string;
  headers?: Record<string, string>;
  routingKey?: string;
  onlyGroups?: string[];
  orderKey?: string;
  dedupKey?: string;
  deliverAt?: number;
  ttlMs?: number;
  maxRetries?: number;
  priority?: number;
  fairKey?: string;
  partition?: number;
  offset?: number;
  /** Cancelled by key before a group had caught up with it. */
  withdrawnBy?: string;
  /** On a forwarded dead letter: how many deliveries the copies that descend from it may still create. */
  forwardBudget?: number;
}

export interface MessageHead {
  id: number;
  topicId: number;
  publishedAt: number;
  key: string | null;
  fields: MessageFields | null;
  /** Bytes of the body. */
  size: number;
  /** At least the bytes that it takes in a response. */
  responseBytes: number;
}

export interface StoredMessage extends MessageHead {
  body: string | Buffer;
}
