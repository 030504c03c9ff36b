import type { Database } from "../../../db/database.ts";
import { type PartitionRef, type PartitionRow, readPartitions } from "../../../db/queue/streams.ts";

export function partitionName({ topicId, partition }: PartitionRef): string {
  return `${topicId}:${partition}`;
}

interface Waiter extends PartitionRef {
  offset: number;
  end(arrived: boolean): void;
}

const POLL_EVERY_MS = 100;

/** This node's stream readers that wait at the end of a partition. */
export class StreamWaiters {
  isClosed = false;
  private readonly db: Database;
  private readonly waiters = new Map<string, Set<Waiter>>();
  /** The ends that this node knows of, so that an offset that arrives between a read and its wait is not missed. */
  private readonly ends = new Map<string, number>();
  private polledAt = 0;

  constructor(db: Database) {
    this.db = db;
    db.connections.onServerChange(() => this.ends.clear());
  }

  /** Resolves to whether the offset exists by then. */
  wait(ref: PartitionRef, offset: number, waitMs: number, onHangUp?: (listener: () => void) => void): Promise<boolean> {
    const name = partitionName(ref);
    if (this.isClosed) return Promise.resolve(false);
    if ((this.ends.get(name) ?? 0) > offset) return Promise.resolve(true);
    const ofPartition = this.waiters.get(name) ?? new Set();
    this.waiters.set(name, ofPartition);
    return new Promise((resolve) => {
      const waiter: Waiter = {
        ...ref,
        offset,
        end: (arrived) => {
          clearTimeout(timer);
          if (ofPartition.delete(waiter) && ofPartition.size === 0) this.waiters.delete(name);
          resolve(arrived);
        },
      };
      const timer = setTimeout(() => waiter.end(false), waitMs);
      ofPartition.add(waiter);
      onHangUp?.(() => waiter.end(false));
    });
  }

  wake(partitions: readonly PartitionRow[]): void {
    for (const row of partitions) {
      const name = partitionName(row);
      this.ends.set(name, row.nextOffset);
      for (const waiter of this.waiters.get(name) ?? []) if (waiter.offset < row.nextOffset) waiter.end(true);
    }
  }

  async poll(): Promise<void> {
    if (this.waiters.size === 0 || performance.now() - this.polledAt < POLL_EVERY_MS) return;
    this.polledAt = performance.now();
    const topicIds = new Set(
      [...this.waiters.values()].flatMap((ofPartition) => [...ofPartition].map(({ topicId }) => topicId)),
    );
    this.wake(await readPartitions(this.db, [...topicIds]));
  }

  close(): void {
    this.isClosed = true;
    for (const ofPartition of this.waiters.values()) for (const waiter of ofPartition) waiter.end(false);
  }
}
