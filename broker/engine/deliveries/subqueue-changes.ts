import { writeSubqueues } from "../../../db/queue/subqueues.ts";
import type { Transaction } from "../../../db/session.ts";
import { type Delivery, isPrioritized, isReady, type Move } from "../../../domain/delivery.ts";
import { type SubqueueChange, type SubqueueRef, subqueueKey, subqueueOf } from "../../../domain/subqueue.ts";

const TURNS_PER_MS = 1000;

/** The turn of the n-th delivery that a transaction hands out. It is behind every sub-queue that has arrived by then. */
export function turnAfterService(now: number, n: number): number {
  return (now + 1) * TURNS_PER_MS + n;
}

/** The turn of the n-th sub-queue that a transaction begins. */
export function turnOnArrival(now: number, n: number): number {
  return now * TURNS_PER_MS + Math.min(n, TURNS_PER_MS - 1);
}

function waitsInSubqueue(delivery: Delivery | null): delivery is Delivery {
  return delivery !== null && isPrioritized(delivery) && isReady(delivery);
}

/** Sums up what a transaction does to sub-queues. */
export class SubqueueChanges {
  private readonly changes = new Map<string, SubqueueChange>();
  private readonly turns = new Map<string, number>();

  count({ before, after }: Move): void {
    if (waitsInSubqueue(before)) this.add(subqueueOf(before), -1);
    if (waitsInSubqueue(after)) this.add(subqueueOf(after), 1);
  }

  add(ref: SubqueueRef, count: number): void {
    this.of(ref).added += count;
  }

  /** Sends the sub-queue to the back of its priority. */
  serve(ref: SubqueueRef, turn: number): void {
    this.turns.set(subqueueKey(ref), turn);
  }

  save(tx: Transaction, now: number): void {
    // One that was only served by hand-offs never had a row, and needs none.
    const changes = [...this.changes].map(([key, change], index) => {
      const turn = this.turns.get(key);
      change.served = turn !== undefined;
      change.turn = turn ?? turnOnArrival(now, index);
      return change;
    });
    writeSubqueues(tx, changes);
  }

  private of(ref: SubqueueRef): SubqueueChange {
    const key = subqueueKey(ref);
    const { groupId, priority, fairKey } = ref;
    const change = this.changes.get(key) ?? { groupId, priority, fairKey, added: 0, turn: 0, served: false };
    this.changes.set(key, change);
    return change;
  }
}
