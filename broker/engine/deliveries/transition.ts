import { isFinished } from "../../../contract/states.ts";
import { readGroupsById } from "../../../db/queue/catalog.ts";
import type { Lease } from "../../../db/queue/leases.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery, DeliveryRef, Move } from "../../../domain/delivery.ts";
import type { HistoryEntry } from "../../../domain/history.ts";
import type { Broker } from "../../broker.ts";
import type { Recent } from "../../publish/recent.ts";
import { Tally } from "./activity.ts";

export interface Death {
  delivery: Delivery;
  event: HistoryEntry;
}

/**
 * What one transaction does to deliveries. A verb locks them and says what each becomes; `transact` derives all
 * that follows, so counts, history and order keys cannot drift from the rows.
 */
export class Transition {
  readonly broker: Broker;
  readonly tx: Transaction;
  readonly tally = new Tally();
  /** Not yet written. */
  readonly moves: Move[] = [];
  readonly history: HistoryEntry[] = [];
  /** Deaths that may have to be forwarded. */
  readonly deaths: Death[] = [];
  /** Finished deliveries that an operation waits on. */
  readonly outcomes: Delivery[] = [];
  readonly overflowing = new Set<StoredGroup>();
  /** By id. */
  readonly newMessages = new Map<number, Recent>();
  readonly changedLeases = new Set<Lease>();
  readonly committed: (() => void)[] = [];
  private readonly leases = new Map<string | null, Lease>();
  private readonly groups = new Map<number, StoredGroup>();

  constructor(broker: Broker, tx: Transaction) {
    this.broker = broker;
    this.tx = tx;
  }

  get now(): number {
    return this.broker.clock.now();
  }

  /** `before` must be locked, and moved only once. Null stands for not existing. */
  move(before: Delivery | null, after: Delivery | null): void {
    if (before?.state === "processing") this.leaseOf(before).deliveries.delete(before.messageId);
    if (after?.state === "processing") this.leaseOf(after).deliveries.set(after.messageId, after);
    if (after?.watched && isFinished(after.state)) {
      after.watched = false;
      this.outcomes.push(after);
    }
    this.moves.push({ before, after });
  }

  /** Adds an event to the history of a delivery that is about to be moved. */
  record(after: Delivery, event: Omit<HistoryEntry, keyof DeliveryRef | "leaseNumber" | "seq">): HistoryEntry {
    const row = {
      groupId: after.groupId,
      messageId: after.messageId,
      leaseNumber: after.leaseCount,
      seq: after.events++,
      ...event,
    };
    this.history.push(row);
    return row;
  }

  /** Makes a lease known, locked or new, so that deliveries can move out of it or into it. */
  useLease(lease: Lease): void {
    this.leases.set(lease.id, lease);
  }

  useGroup(group: StoredGroup): void {
    this.groups.set(group.id, group);
  }

  async loadGroupsOf(refs: readonly { groupId: number }[]): Promise<void> {
    const missing = new Set(refs.map(({ groupId }) => groupId).filter((id) => !this.groups.has(id)));
    if (missing.size > 0) for (const group of await readGroupsById(this.tx, [...missing])) this.useGroup(group);
  }

  /** A group that `useGroup` or `loadGroupsOf` has made known. */
  group(id: number): StoredGroup {
    const group = this.groups.get(id);
    if (!group) throw new Error(`Group ${id} was not loaded`);
    return group;
  }

  /** Notes that deliveries have become pending for the first time, which may push the oldest out. */
  mayOverflow(group: StoredGroup): void {
    if (group.settings.maxLength !== null && group.settings.overflow === "dead-letter") this.overflowing.add(group);
  }

  afterCommit(effect: () => void): void {
    this.committed.push(effect);
  }

  private leaseOf({ leaseId }: Delivery): Lease {
    const lease = this.leases.get(leaseId);
    if (!lease) throw new Error(`Lease ${leaseId} was not locked`);
    this.changedLeases.add(lease);
    return lease;
  }
}
