import { type PartitionRef, type PartitionRow, readPartitions } from "../../../db/queue/streams.ts";
import type { Broker } from "../../broker.ts";
import { perBroker } from "../../per-broker.ts";

export function partitionName({ topicId, partition }: PartitionRef): string {
  return `${topicId}:${partition}`;
}

interface Waiter extends PartitionRef {
  offset: number;
  end(arrived: boolean): void;
}

const WATCH_EVERY_MS = 100;

/** This node's stream readers that wait at the end of a partition. */
class StreamWaiters {
  private readonly broker: Broker;
  private readonly waiters = new Map<string, Set<Waiter>>();
  /** The ends that this node knows of, so that an offset that arrives between a read and its wait is not missed. */
  private readonly ends = new Map<string, number>();
  private watchedAt = 0;
  private closed = false;

  constructor(broker: Broker) {
    this.broker = broker;
    broker.db.connections.onServerChange(() => this.ends.clear());
  }

  /** Resolves to whether the offset exists by then. */
  wait(ref: PartitionRef, offset: number, waitMs: number, onHangUp?: (listener: () => void) => void): Promise<boolean> {
    const name = partitionName(ref);
    if (this.closed) return Promise.resolve(false);
    if ((this.ends.get(name) ?? 0) > offset) return Promise.resolve(true);
    const line = this.waiters.get(name) ?? new Set();
    this.waiters.set(name, line);
    return new Promise((resolve) => {
      const waiter: Waiter = {
        ...ref,
        offset,
        end: (arrived) => {
          clearTimeout(timer);
          if (line.delete(waiter) && line.size === 0) this.waiters.delete(name);
          resolve(arrived);
        },
      };
      const timer = setTimeout(() => waiter.end(false), waitMs);
      line.add(waiter);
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

  async watch(): Promise<void> {
    if (this.waiters.size === 0 || performance.now() - this.watchedAt < WATCH_EVERY_MS) return;
    this.watchedAt = performance.now();
    const topicIds = new Set([...this.waiters.values()].flatMap((line) => [...line].map(({ topicId }) => topicId)));
    this.wake(await readPartitions(this.broker.db, [...topicIds]));
  }

  close(): void {
    this.closed = true;
    for (const line of this.waiters.values()) for (const waiter of line) waiter.end(false);
  }
}

export const streamWaitersOf: (broker: Broker) => StreamWaiters = perBroker((broker) => new StreamWaiters(broker));
