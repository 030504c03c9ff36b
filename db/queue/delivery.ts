import type { DeadReason, State } from "../../contract/states.ts";

import type { Run } from "./runs.ts";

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
  weight: number;
  maxRetries: number | null;
  attempts: number;
  /** Failed attempts since it was published or redriven. */
  failures: number;
  /** Leases, including those handed back untried. */
  turns: number;
  /** History rows ever written. With `turns` it tells whether anything has happened since it was last seen. */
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
export function newDelivery(groupId: number, messageId: number, dueAt: number, weight: number): Delivery {
  return {
    groupId,
    messageId,
    state: "pending",
    dueAt,
    changedAt: dueAt,
    expiresAt: null,
    weight,
    maxRetries: null,
    attempts: 0,
    failures: 0,
    turns: 0,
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

/**
 * The straight path is `fresh`, `leases`, `succeeded`: narrow rows, and no index but the primary key on the two that
 * have a row per delivery. Whatever is delayed, ordered, expiring, or has any history is in `detours`, with indexes.
 */
export type Home = "fresh" | "leases" | "succeeded" | "detours" | "archive";

export function homeOf(delivery: Delivery): Home {
  const { state } = delivery;
  if (state === "processing") return "leases";
  if (delivery.archivedAt !== null) return "archive";
  if (delivery.events > 0) return "detours";
  if (state === "succeeded") return "succeeded";
  const plain = delivery.dueAt === delivery.changedAt && delivery.expiresAt === null && delivery.orderKey === null;
  return state === "pending" && plain ? "fresh" : "detours";
}

export function refKey({ groupId, messageId }: DeliveryRef): string {
  return `${groupId}:${messageId}`;
}
