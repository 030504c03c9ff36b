import { LRUCache } from "lru-cache";
import type { Connections } from "../../../db/connections.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import type { UnpulledMessage } from "../deliveries/committed.ts";

const CACHE_BYTES = 128 * 1024 * 1024;
const LARGEST_BYTES = 32 * 1024;

export function isWorthKeeping({ responseBytes, fields }: StoredMessage): boolean {
  return responseBytes <= LARGEST_BYTES && fields?.deliverAt === undefined;
}

/**
 * Messages that this node has just stored, kept until each of their groups has pulled them, which saves the pull a
 * query. What a pull returns of a message never changes, so a copy cannot go stale. `responseBytes` is several times
 * the memory of a typical message.
 */
export class RecentMessages {
  private readonly cache = new LRUCache<number, UnpulledMessage>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ message }) => message.responseBytes + 2 * message.size,
  });

  constructor(connections: Connections) {
    // A server that lost transactions gives their ids out again.
    connections.onServerChange(() => this.cache.clear());
  }

  /** Takes what a transaction has stored and not handed out. */
  keep(entries: Iterable<UnpulledMessage>): void {
    for (const entry of entries) if (entry.pullsLeft > 0) this.cache.set(entry.message.id, entry);
  }

  take(id: number): StoredMessage | undefined {
    const entry = this.cache.peek(id);
    // One stays: when its last entry goes, the library wipes arrays that are as long as the largest backlog was.
    if (entry && --entry.pullsLeft <= 0 && this.cache.size > 1) this.cache.delete(id);
    return entry?.message;
  }

  clear(): void {
    this.cache.clear();
  }
}
