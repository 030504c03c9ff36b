import { type Delivery, queuePriorityOf } from "./delivery.ts";

/** A sub-queue holds a group's pending deliveries that have one priority and one fair key, lowest id first. */
export interface SubqueueRef {
  groupId: number;
  priority: number;
  fairKey: string;
}

export interface Subqueue extends SubqueueRef {
  waiting: number;
  /** Within a priority, the lowest is served next. It is the time of its arrival or last service, in microseconds. */
  turn: number;
}

/** What one transaction does to a sub-queue. */
export interface SubqueueChange extends SubqueueRef {
  /** Negative if more left than came. */
  added: number;
  /** If it was not served, this counts only for a sub-queue that is new. */
  turn: number;
  served: boolean;
}

export function subqueueOf(delivery: Delivery): SubqueueRef {
  return { groupId: delivery.groupId, priority: queuePriorityOf(delivery), fairKey: delivery.fairKey };
}

export function subqueueKey({ groupId, priority, fairKey }: SubqueueRef): string {
  return `${groupId}:${priority}:${fairKey}`;
}
