import { isFinished } from "../../../contract/states.ts";
import { recordOutcomes } from "../../../db/operations/record-outcomes.ts";
import { readGroupsById } from "../../../db/queue/catalog.ts";
import { appendHistory, deleteHistory } from "../../../db/queue/history.ts";
import { writeLeases } from "../../../db/queue/leases.ts";
import { appendToLedger } from "../../../db/queue/ledger.ts";
import { releaseMessages } from "../../../db/queue/messages.ts";
import { deleteOutputs, type Output, saveOutputs } from "../../../db/queue/outputs.ts";
import { writeMoves } from "../../../db/queue/write-moves.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { DescribeFailure } from "../../../domain/cause.ts";
import type { Delivery, DeliveryRef, Move } from "../../../domain/delivery.ts";
import type { HistoryEntry } from "../../../domain/history.ts";
import type { Lease } from "../../../domain/lease.ts";
import type { Clock } from "../../ground/clock.ts";
import { ActivityCounter } from "./activity.ts";
import { type Committed, nothingCommitted } from "./committed.ts";
import type { Demand } from "./demand.ts";
import { FlowStates } from "./flow-states.ts";
import { type Forward, withoutDelayAsDeath } from "./forwarded.ts";
import { followQueueLengths, isBounded } from "./length-limits.ts";
import { OrderKeys } from "./order.ts";
import { SubqueueChanges } from "./subqueue-changes.ts";

export type NewEvent = Omit<HistoryEntry, keyof DeliveryRef | "leaseNumber" | "seq">;

export interface TransitionParts {
  clock: Clock;
  describeFailure: DescribeFailure;
  demand: Demand;
}

/**
 * What one transaction does to deliveries, and the only way to change one. A verb locks deliveries and says what each
 * becomes. All else is derived from those moves, so counts, history and order keys cannot drift from the rows.
 */
export class Transition {
  readonly tx: Transaction;
  readonly describeFailure: DescribeFailure;
  readonly demand: Demand;
  /** Whether the transaction runs again because another had added one of its keys first. */
  readonly isRerun: boolean;
  readonly committed: Committed = nothingCommitted();
  readonly activity = new ActivityCounter();
  readonly subqueues = new SubqueueChanges();
  readonly orderKeys: OrderKeys;
  readonly flow: FlowStates;
  /** Not yet written. */
  readonly moves: Move[] = [];
  /** Deaths that have yet to be forwarded. */
  readonly deaths: Forward[] = [];
  /** Dead letters that a redrive has yet to send back to their queue. */
  readonly returns: Forward[] = [];
  /** Groups that may be over their `maxLength`. */
  readonly overflowing = new Map<number, StoredGroup>();
  /** The groups that it has claimed from. */
  readonly claimed = new Set<number>();
  readonly outputs: Output[] = [];
  /** Whether a message that loses its last delivery stays for later groups. */
  keepsMessages = false;
  private readonly clock: Clock;
  private readonly history: HistoryEntry[] = [];
  private readonly groups = new Map<number, StoredGroup>();
  private readonly leases = new Map<string | null, Lease>();
  private readonly changedLeases = new Set<Lease>();

  constructor(tx: Transaction, { clock, describeFailure, demand }: TransitionParts, isRerun: boolean) {
    this.demand = demand;
    this.tx = tx;
    this.clock = clock;
    this.describeFailure = describeFailure;
    this.isRerun = isRerun;
    this.orderKeys = new OrderKeys(tx, (id) => this.group(id));
    this.flow = new FlowStates(tx);
  }

  get now(): number {
    return this.clock.now();
  }

  /** `before` must be locked, and moved only once. Null stands for not existing. */
  move(before: Delivery | null, after: Delivery | null): void {
    this.moves.push({ before, after });
  }

  /** Adds an event to the history of a delivery that is about to be moved. */
  record(after: Delivery, event: NewEvent): HistoryEntry {
    const { groupId, messageId, leaseCount: leaseNumber } = after;
    const entry = { groupId, messageId, leaseNumber, seq: after.events++, ...event };
    this.history.push(entry);
    return entry;
  }

  /** Makes a lease known, locked or new, so that deliveries can move out of it or into it. */
  useLease(lease: Lease): void {
    this.leases.set(lease.id, lease);
  }

  /** Gives a delivery of a locked lease more time. */
  extend(held: Delivery, expiresAt: number): void {
    this.leaseOf(held);
    held.leaseExpiresAt = expiresAt;
    this.committed.earliestExtension = Math.min(this.committed.earliestExtension, expiresAt);
  }

  useGroup(group: StoredGroup): void {
    this.groups.set(group.id, group);
  }

  /** For a cached group, which lacks what this transaction has changed, such as a pause. */
  useGroupUnlessKnown(group: StoredGroup): void {
    if (!this.groups.has(group.id)) this.useGroup(group);
  }

  async loadGroupsOf(refs: readonly { groupId: number }[]): Promise<void> {
    const missing = new Set<number>();
    for (const { groupId } of refs) if (!this.groups.has(groupId)) missing.add(groupId);
    if (missing.size > 0) for (const group of await readGroupsById(this.tx, [...missing])) this.useGroup(group);
  }

  /** A group that `useGroup` or `loadGroupsOf` has made known. */
  group(id: number): StoredGroup {
    const group = this.groups.get(id);
    if (!group) throw new Error(`Group ${id} was not loaded`);
    return group;
  }

  /** Notes that the group has more pending deliveries, which may push its oldest out. */
  mayOverflow(group: StoredGroup): void {
    if (group.settings.overflow === "dead-letter" && isBounded(group)) this.overflowing.set(group.id, group);
  }

  /** Writes the moves so far. Unblocking the next delivery of an order key adds new ones. */
  async writeMoves(): Promise<void> {
    const moves = this.moves.splice(0);
    const ordered = moves.filter(({ before, after }) => (after ?? before)?.orderKey != null);
    if (ordered.length > 0) {
      await this.loadGroupsOf(ordered.flatMap(({ before, after }) => after ?? before ?? []));
      await this.orderKeys.place(ordered);
    }
    const finished: Delivery[] = [];
    for (const move of moves) {
      const { before, after } = move;
      if (before?.state === "processing") this.leaseOf(before).deliveries.delete(before.messageId);
      if (after?.state === "processing") this.leaseOf(after).deliveries.set(after.messageId, after);
      if (after?.watched && isFinished(after.state)) {
        after.watched = false;
        finished.push(after);
      } else if (!after && before?.watched) finished.push({ ...before, state: "cancelled" });
      this.activity.countMove(withoutDelayAsDeath(move));
      this.subqueues.count(move);
      this.committed.moves.push(move);
    }
    writeMoves(this.tx, moves);
    recordOutcomes(this.tx, finished);
    await followQueueLengths(this, moves);
    this.moves.push(...(await this.orderKeys.advance()));
  }

  /** Writes all that follows from the moves, once there are no more. */
  async finish(): Promise<void> {
    const { tx, now } = this;
    writeLeases(tx, this.changedLeases);
    appendHistory(tx, this.history);
    saveOutputs(tx, this.outputs);
    await this.deleteTraces();
    this.orderKeys.save();
    this.subqueues.save(tx, now);
    this.flow.save();
    this.committed.ledger = this.activity.entries(now);
    appendToLedger(tx, this.committed.ledger);
  }

  /** A message goes with its last delivery. */
  private async deleteTraces(): Promise<void> {
    const deleted: Delivery[] = [];
    for (const { before, after } of this.committed.moves) if (before && !after) deleted.push(before);
    if (deleted.length === 0) return;
    deleteHistory(
      this.tx,
      deleted.filter(({ events }) => events > 0),
    );
    deleteOutputs(this.tx, deleted);
    await releaseMessages(
      this.tx,
      deleted.map(({ messageId }) => messageId),
      this.keepsMessages,
    );
  }

  private leaseOf({ leaseId }: Delivery): Lease {
    const lease = this.leases.get(leaseId);
    if (!lease) throw new Error(`Lease ${leaseId} was not locked`);
    this.changedLeases.add(lease);
    return lease;
  }
}
