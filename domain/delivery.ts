import type { DeadReason, State } from "../contract/states.ts";

/**
 * Fresh deliveries with consecutive ids that share one row of `fresh_runs`, which spares a batch two writes for each.
 * A run only shrinks from its front, so its key holds. Whatever wants a delivery from its middle unpacks it first.
 */
export interface Run {
  groupId: number;
  firstId: number;
  lastId: number;
  dueAt: number;
  /** Of its heaviest message. */
  responseBytes: number;
}

export interface DeliveryRef {
  groupId: number;
  messageId: number;
}

/** One group's delivery of one message, whichever table holds it. Times are epoch milliseconds. */
export interface Delivery extends DeliveryRef {
  state: State;
  dueAt: number;
  /** When it was last published, leased, answered or acted on. Becoming due is no change. */
  changedAt: number;
  expiresAt: number | null;
  /** The message's bytes in a response. Known only until it finishes. */
  responseBytes: number;
  maxRetries: number | null;
  attempts: number;
  /** Failed attempts since it was published or redriven. */
  failures: number;
  /** Leases, including those handed back untried. */
  leaseCount: number;
  /** History rows ever written. With `leaseCount` it tells whether anything has happened since it was last seen. */
  events: number;
  generation: number;
  orderKey: string | null;
  /** Its place in its order key's line, while it has one. */
  orderSeq: number | null;
  blocked: boolean;
  /** An operation waits to learn how it finishes. */
  watched: boolean;
  deadReason: DeadReason | null;
  /** Of its last error. */
  fingerprint: string | null;
  /** The lease that holds it, or the last one if that was answered and nothing has happened since. */
  leaseId: string | null;
  leasedAt: number | null;
  leaseExpiresAt: number | null;
  /** When the last attempt ended, or began if it still runs. */
  attemptedAt: number | null;
  consumer: string | null;
  version: string | null;
  archivedAt: number | null;
  archivedBy: string | null;
  /** The row that it was read from, if it was fresh and shared that row. */
  run: Run | null;
}

/** A pending delivery to which nothing has happened. */
export function newDelivery(groupId: number, messageId: number, dueAt: number, responseBytes: number): Delivery {
  return {
    groupId,
    messageId,
    state: "pending",
    dueAt,
    changedAt: dueAt,
    expiresAt: null,
    responseBytes,
    maxRetries: null,
    attempts: 0,
    failures: 0,
    leaseCount: 0,
    events: 0,
    generation: 0,
    orderKey: null,
    orderSeq: null,
    blocked: false,
    watched: false,
    deadReason: null,
    fingerprint: null,
    leaseId: null,
    leasedAt: null,
    leaseExpiresAt: null,
    attemptedAt: null,
    consumer: null,
    version: null,
    archivedAt: null,
    archivedBy: null,
    run: null,
  };
}

export function refKey({ groupId, messageId }: DeliveryRef): string {
  return `${groupId}:${messageId}`;
}

/** A change to a delivery that this transaction has locked. Null stands for not existing. */
export interface Move {
  before: Delivery | null;
  after: Delivery | null;
}
