import { SUSPECT_PRIORITY } from "../../../domain/delivery.ts";
import type { Subqueue } from "../../../domain/subqueue.ts";

/** What a group has in flight, and may have. */
export interface Caps {
  perKey: number | null;
  inFlight: Map<string, number>;
  suspectInFlight: boolean;
}

export function isCapped({ perKey, inFlight }: Caps, fairKey: string): boolean {
  return perKey !== null && fairKey !== "" && (inFlight.get(fairKey) ?? 0) >= perKey;
}

/**
 * Which sub-queue each of the next `limit` deliveries comes from: the highest priority first, and within a priority one
 * from each in turn. It counts what it takes in `caps`.
 */
export function takeTurns<Queue extends Subqueue>(queues: readonly Queue[], limit: number, caps: Caps): Queue[] {
  const sorted = queues.toSorted((a, b) => b.priority - a.priority || a.turn - b.turn);
  const order: Queue[] = [];
  for (let start = 0, end = 0; start < sorted.length; start = end) {
    while (sorted[end]?.priority === sorted[start]?.priority && end < sorted.length) end++;
    let left = sorted.slice(start, end);
    for (let round = 0; left.length > 0; round++) {
      const served: Queue[] = [];
      for (const queue of left) {
        if (order.length >= limit) return order;
        const isSuspects = queue.priority === SUSPECT_PRIORITY;
        if (queue.waiting <= round || isCapped(caps, queue.fairKey) || (isSuspects && caps.suspectInFlight)) continue;
        caps.inFlight.set(queue.fairKey, (caps.inFlight.get(queue.fairKey) ?? 0) + 1);
        caps.suspectInFlight ||= isSuspects;
        order.push(queue);
        served.push(queue);
      }
      left = served;
    }
  }
  return order;
}
