import { isFinished } from "../../../contract/states.ts";
import type { Database } from "../../../db/database.ts";
import { readDeliveries } from "../../../db/queue/find-deliveries.ts";
import { type DeliveryRef, type Move, refKey } from "../../../domain/delivery.ts";

interface Waiter {
  ref: DeliveryRef;
  end(): void;
}

const REFS_PER_QUERY = 1000;

/** This node's callers that wait for a delivery to finish. */
export class FinishWaiters {
  private readonly db: Database;
  /** By message id. */
  private readonly waiters = new Map<number, Set<Waiter>>();
  private closed = false;

  constructor(db: Database) {
    this.db = db;
  }

  /**
   * Resolves when the delivery has finished or is gone, or the time is up, or the caller hangs up. Resolves to whether
   * waiting again makes sense.
   */
  wait(ref: DeliveryRef, waitMs: number, onHangUp?: (listener: () => void) => void): Promise<boolean> {
    if (this.closed || waitMs <= 0) return Promise.resolve(false);
    const ofMessage = this.waiters.get(ref.messageId) ?? new Set();
    this.waiters.set(ref.messageId, ofMessage);
    return new Promise((resolve) => {
      const end = (again: boolean): void => {
        clearTimeout(timer);
        if (ofMessage.delete(waiter) && ofMessage.size === 0) this.waiters.delete(ref.messageId);
        resolve(again);
      };
      const waiter: Waiter = { ref, end: () => end(true) };
      const timer = setTimeout(end, waitMs, false);
      ofMessage.add(waiter);
      onHangUp?.(() => end(false));
    });
  }

  wake(moves: readonly Move[]): void {
    if (this.waiters.size === 0) return;
    for (const { before, after } of moves) {
      const delivery = after ?? before;
      if (!delivery || (after && !isFinished(after.state))) continue;
      for (const waiter of this.waiters.get(delivery.messageId) ?? [])
        if (waiter.ref.groupId === delivery.groupId) waiter.end();
    }
  }

  /** Finds those that finished on other nodes, or just before their wait began. */
  async poll(): Promise<void> {
    const all = [...this.waiters.values()].flatMap((ofMessage) => [...ofMessage]);
    while (all.length > 0) {
      const some = all.splice(0, REFS_PER_QUERY);
      const deliveries = await this.db.snapshot((view) =>
        readDeliveries(
          view,
          some.map(({ ref }) => ref),
        ),
      );
      const unfinished = new Set(deliveries.filter(({ state }) => !isFinished(state)).map(refKey));
      for (const waiter of some) if (!unfinished.has(refKey(waiter.ref))) waiter.end();
    }
  }

  close(): void {
    this.closed = true;
    for (const ofMessage of this.waiters.values()) for (const waiter of ofMessage) waiter.end();
  }
}
