import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../../contract/problem.ts";
import type { Database } from "../../../db/database.ts";
import { readTopicStamps } from "../../../db/queue/revisions.ts";
import { forShare } from "../../../db/sql.ts";
import type { TopicRef } from "../../../domain/catalog.ts";

/** A change to a topic holds its row for milliseconds. A lock that lasts longer than this is someone else's. */
const PATIENCE_MS = 1000;
const LONGEST_PAUSE_MS = 100;
/** A lock that no publish has met for this long is no longer watched. */
const FORGET_AFTER_MS = 5000;

interface Lock {
  /** True once the row is free, or false when patience has run out. */
  freed: Promise<boolean>;
  metAt: number;
}

/**
 * The topics whose rows another transaction holds. Their publishes wait here, in memory, so that they take neither a
 * connection nor a place in the transactions of other topics.
 */
export class TopicLocks {
  private readonly db: Database;
  private readonly locks = new Map<number, Lock>();

  constructor(db: Database) {
    this.db = db;
  }

  isLocked({ id }: TopicRef): boolean {
    return this.locks.has(id);
  }

  /** Resolves when the row is free. Once it has been locked for a second, it refuses at once. */
  async untilFree({ id, name }: TopicRef): Promise<void> {
    const lock = this.locks.get(id) ?? this.watch(id);
    lock.metAt = performance.now();
    if (await lock.freed) return;
    const detail = `Another database transaction has locked the row of the topic "${name}", so nothing was stored.`;
    throw new Problem("overloaded", `${detail} Commit it or roll it back.`, { reason: "topic_locked", topic: name });
  }

  private watch(id: number): Lock {
    const since = performance.now();
    let settle: (freed: boolean) => void = () => {};
    const lock = { metAt: since, freed: new Promise<boolean>((resolve) => (settle = resolve)) };
    this.locks.set(id, lock);
    const poll = async (): Promise<void> => {
      for (
        let pauseMs = 1;
        performance.now() - lock.metAt < FORGET_AFTER_MS;
        pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)
      ) {
        await sleep(pauseMs, undefined, { ref: false });
        if ((await readTopicStamps(this.db, [id], forShare("SKIP LOCKED"))).length > 0) return;
        if ((await readTopicStamps(this.db, [id])).length === 0) return;
        if (performance.now() - since > PATIENCE_MS) settle(false);
      }
    };
    // If the database fails, the publishes find that out for themselves.
    const end = (): void => {
      this.locks.delete(id);
      settle(true);
    };
    poll().then(end, end);
    return lock;
  }
}
