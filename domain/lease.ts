import type { Delivery } from "./delivery.ts";

export interface LeaseRef {
  groupId: number;
  id: string;
}

/** What a lease was lost together with: nothing, other deliveries, or among those a suspect. */
export const LOST_WITH = { nothing: 0, others: 1, suspect: 2 } as const;
export type LostWith = (typeof LOST_WITH)[keyof typeof LOST_WITH];

/** Deliveries that one pull took and has not answered. They share a row, which saves two writes for each. */
export interface Lease extends LeaseRef {
  /** By message id. */
  deliveries: Map<number, Delivery>;
  /** Whether the table has its row already. */
  stored: boolean;
  /** Set when another lease of its consumer runs out first. */
  lostWith: LostWith;
}

/** A lease in numbers. */
export interface LeaseSummary extends LeaseRef {
  consumer: string | null;
  held: number;
  suspects: number;
  lostWith: LostWith;
}

/** An ack rewrites the rest of its lease, so a large pull takes several leases. */
export const DELIVERIES_PER_LEASE = 100;

export function countByFairKey(leases: readonly Lease[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { deliveries } of leases)
    for (const { fairKey } of deliveries.values()) counts.set(fairKey, (counts.get(fairKey) ?? 0) + 1);
  return counts;
}
