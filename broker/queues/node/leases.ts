import { MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import { renewLeases } from "../../../db/queue/leases.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import { limitsInFlight } from "../../engine/claims/allowance.ts";
import type { Ground } from "../../ground/ground.ts";

export const LEASE_MS = 30 * SECOND_MS;
/** A lease is renewed for longer the older it is, since Celery holds thousands for hours. Those of a lost node end early. */
const LONGEST_EXTRA_MS = 10 * MINUTE_MS;
const AT_ONCE = 1000;

interface HeldLease {
  id: string;
  group: StoredGroup;
  leasedAt: number;
  renewAt: number;
  /** Its deliveries that have no answer yet. */
  count: number;
}

/** A delivery that an AMQP client has not acknowledged. */
export interface Held {
  lease: HeldLease;
  messageId: number;
  /** Another delivery may be waiting for its ack. */
  holdsBack: boolean;
}

/** The leases of this node's AMQP clients, which it renews until they are answered. */
export class HeldLeases {
  private readonly ground: Pick<Ground, "db" | "clock">;
  private readonly leases = new Map<string, HeldLease>();

  constructor(ground: Pick<Ground, "db" | "clock">) {
    this.ground = ground;
  }

  hold(group: StoredGroup, { leaseId, changedAt, messageId, orderKey }: Delivery): Held {
    const id = leaseId ?? "";
    let lease = this.leases.get(id);
    if (!lease) {
      lease = { id, group, leasedAt: changedAt, renewAt: changedAt + LEASE_MS / 4, count: 0 };
      this.leases.set(id, lease);
    }
    lease.count++;
    return { lease, messageId, holdsBack: orderKey !== null || limitsInFlight(group) };
  }

  forget({ lease }: Held): void {
    if (--lease.count === 0) this.leases.delete(lease.id);
  }

  async renew(): Promise<void> {
    const { db, clock } = this.ground;
    const due = [...this.leases.values()].filter(({ renewAt }) => renewAt <= clock.now());
    while (due.length > 0) {
      const some = due.splice(0, AT_ONCE);
      const now = clock.now();
      const lengthOf = ({ leasedAt }: HeldLease): number => LEASE_MS + Math.min(now - leasedAt, LONGEST_EXTRA_MS);
      const rows = some.map((lease) => ({ groupId: lease.group.id, id: lease.id, expiresAt: now + lengthOf(lease) }));
      const renewed = new Set(await db.transaction((tx) => renewLeases(tx, rows)));
      // One that was passed over is being answered in part, or is gone.
      for (const lease of some) lease.renewAt = now + (renewed.has(lease.id) ? lengthOf(lease) / 4 : SECOND_MS);
    }
  }
}
