import type { DeadReason, State } from "../contract/states.ts";

export interface DeliveryRef {
  groupId: number;
  messageId: number;
}

/** Deliveries of one group that have consecutive ids and are otherwise alike, and so share one row. */
export interface Run {
  firstId: number;
  lastId: number;
}

/**
 * One group's delivery of one message, whichever table holds it. Times are epoch milliseconds.
 * `db/queue/delivery-fields.ts` says where each field is stored.
 */
export interface Delivery extends DeliveryRef {
  state: State;
  dueAt: number;
  /** When it was last published, leased, answered or acted on. Becoming due is no change. */
  changedAt: number;
  expiresAt: number | null;
  /** At least the bytes that its message takes in a response. Known only until it finishes. */
  responseBytes: number;
  maxRetries: number | null;
  priority: number;
  /** Empty if it has none. */
  fairKey: string;
  attempts: number;
  /** Failed attempts that count against its retries, since it was published or redriven. */
  failures: number;
  /** How often in a row its lease was lost together with others', as when a consumer crashes. */
  lostLeases: number;
  /** Leases, including those handed back untried. */
  leaseCount: number;
  /** History entries ever written. With `leaseCount` it tells whether anything has happened since it was last seen. */
  events: number;
  generation: number;
  orderKey: string | null;
  /** Its position among the unfinished deliveries of its order key, while it is one of them. */
  orderSeq: number | null;
  /** It waits for an earlier delivery of its order key. */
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
  /** It has just failed in a busy group, and need not be made pending on time. Only `wakeAt` looks at it. */
  wakesLate: boolean;
  /** The run that it was read from, if it shared a row. */
  run: Run | null;
}

/** A change to a delivery that the transaction has locked. Null stands for not existing. */
export interface Move {
  before: Delivery | null;
  after: Delivery | null;
}

/** The `orderSeq` of a delivery that found no other under its order key. */
export const FIRST_IN_ORDER = -1;

/** After losing this many leases a delivery is a suspect: it may be what crashes its consumers. */
export const SUSPECT_AFTER_LOSSES = 2;

/** Suspects are handed out first, and one at a time, so that the next crash shows which of them causes it. */
export const SUSPECT_PRIORITY = 256;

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
    priority: 0,
    fairKey: "",
    attempts: 0,
    failures: 0,
    lostLeases: 0,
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
    wakesLate: false,
    run: null,
  };
}

export function isSuspect({ lostLeases }: Delivery): boolean {
  return lostLeases >= SUSPECT_AFTER_LOSSES;
}

/** The priority at which it is handed out. */
export function queuePriorityOf(delivery: Delivery): number {
  return isSuspect(delivery) ? SUSPECT_PRIORITY : delivery.priority;
}

/** Whether it waits in a sub-queue, by its priority and fair key, instead of oldest first. */
export function isPrioritized(delivery: Delivery): boolean {
  return queuePriorityOf(delivery) > 0 || delivery.fairKey !== "";
}

/** Whether a pull could take it now. */
export function isReady({ state, blocked }: Delivery): boolean {
  return state === "pending" && !blocked;
}

export function refKey({ groupId, messageId }: DeliveryRef): string {
  return `${groupId}:${messageId}`;
}

/** Tells one group's order key from all others. */
export function orderKeyName({ groupId, orderKey }: Pick<Delivery, "groupId" | "orderKey">): string {
  return `${groupId}:${orderKey}`;
}

export function byRef(a: DeliveryRef, b: DeliveryRef): number {
  return a.groupId - b.groupId || a.messageId - b.messageId;
}

export type Due = Pick<Delivery, "dueAt" | "messageId">;

/** Oldest first. */
export function byDue(a: Due, b: Due): number {
  return a.dueAt - b.dueAt || a.messageId - b.messageId;
}

/** A TTL counts from when a delivery is first due, so it moves along until the first lease. */
export function moveDue(delivery: Delivery, dueAt: number): void {
  if (delivery.expiresAt !== null && delivery.leaseCount === 0) delivery.expiresAt += dueAt - delivery.dueAt;
  delivery.dueAt = dueAt;
}
