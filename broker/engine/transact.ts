import type { Database } from "../../db/database.ts";
import { DatabaseError, DUPLICATE_KEY } from "../../db/errors.ts";
import type { DeadLetters } from "./dead-letter.ts";
import type { Committed } from "./deliveries/committed.ts";
import { trimOverflow } from "./deliveries/overflow.ts";
import { Transition, type TransitionParts } from "./deliveries/transition.ts";

/** Each rerun finds the key that the run before it missed, so more than a few mean a fault. */
const MOST_RERUNS = 20;

export type Work<Result> = (t: Transition) => Promise<Result>;

interface Parts extends TransitionParts {
  db: Database;
  deadLetters: DeadLetters;
}

/** Runs transactions that change deliveries, and tells its listeners what each one did. */
export class Transactor {
  private readonly parts: Parts;
  private readonly listeners: ((committed: Committed) => void)[] = [];

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** A listener must be quick, and must not throw. */
  onCommit(listener: (committed: Committed) => void): void {
    this.listeners.push(listener);
  }

  /**
   * `work` may run more than once, as in any transaction. New order, dedup and idempotency keys are inserted without a
   * lock, so it also runs again if another transaction has inserted one of them first.
   */
  async run<Result>(work: Work<Result>, waitsForLocks = true): Promise<Result> {
    for (let reruns = 0; ; reruns++) {
      try {
        const { result, committed } = await this.commit(work, waitsForLocks, reruns > 0);
        for (const listener of this.listeners) listener(committed);
        return result;
      } catch (error) {
        if (!(error instanceof DatabaseError && error.errno === DUPLICATE_KEY) || reruns >= MOST_RERUNS) throw error;
      }
    }
  }

  private commit<Result>(
    work: Work<Result>,
    waitsForLocks: boolean,
    isRerun: boolean,
  ): Promise<{ result: Result; committed: Committed }> {
    const { db, deadLetters } = this.parts;
    return db.transaction(async (tx) => {
      const t = new Transition(tx, this.parts, isRerun);
      const result = await work(t);
      // Moves cause more moves: forwarded copies, the next delivery of an order key, overflow.
      const forwarding = deadLetters.within(t);
      while (t.moves.length > 0) {
        if (t.deaths.length > 0) await forwarding.forward(t.deaths.splice(0));
        if (t.returns.length > 0) await forwarding.sendBack(t.returns.splice(0));
        await t.writeMoves();
        // It reads rows, so it must wait until no move is unwritten.
        if (t.moves.length === 0 && t.overflowing.size > 0) await trimOverflow(t);
      }
      await t.finish();
      return { result, committed: t.committed };
    }, waitsForLocks);
  }
}
