import { LRUCache } from "lru-cache";
import type { Lease } from "../../db/queue/leases.ts";
import type { Broker } from "../broker.ts";
import { perBroker } from "../per-broker.ts";

const MOST_DELIVERIES = 20_000;

/**
 * Leases as this node last wrote them, which spares an ack of a whole lease from reading it. Another node may have
 * changed one since, so `deleteIfWhole` has the last word.
 */
class KnownLeases {
  private readonly cache = new LRUCache<string, Lease>({
    maxSize: MOST_DELIVERIES,
    sizeCalculation: ({ deliveries }) => deliveries.size,
  });

  constructor(broker: Broker) {
    broker.db.connections.onServerChange(() => this.cache.clear());
  }

  /** Takes what a transaction has committed. */
  keep(leases: Iterable<Lease>): void {
    for (const lease of leases) {
      if (lease.deliveries.size > 0) this.cache.set(lease.id, lease);
      else this.cache.delete(lease.id);
    }
  }

  /** The caller may change it. */
  take(id: string): Lease | undefined {
    const lease = this.cache.peek(id);
    this.cache.delete(id);
    return lease;
  }
}

export const knownLeasesOf: (broker: Broker) => KnownLeases = perBroker((broker) => new KnownLeases(broker));
