import { LRUCache } from "lru-cache";
import type { StoredMessage } from "../../domain/message.ts";
import type { Broker } from "../broker.ts";
import { perBroker } from "../per-broker.ts";

const CACHE_WEIGHT = 128 * 1024 * 1024;
const LARGEST_WEIGHT = 32 * 1024;

export interface Recent {
  message: StoredMessage;
  pullsLeft: number;
}

export function isWorthKeeping({ responseBytes, fields }: StoredMessage): boolean {
  return responseBytes <= LARGEST_WEIGHT && fields?.deliverAt === undefined;
}

/**
 * Messages that this node has just stored, kept until each of their groups has pulled them, which saves the pull a
 * query. What a pull returns of a message never changes, so a copy cannot go stale. A responseBytes is several times the
 * memory of a typical message.
 */
class RecentMessages {
  private readonly cache = new LRUCache<number, Recent>({
    maxSize: CACHE_WEIGHT,
    sizeCalculation: ({ message }) => message.responseBytes + 2 * message.size,
  });

  constructor(broker: Broker) {
    // A server that lost transactions gives their ids out again.
    broker.db.connections.onServerChange(() => this.cache.clear());
  }

  /** Takes what a transaction has stored and not handed out. */
  keep(entries: Iterable<Recent>): void {
    for (const entry of entries) if (entry.pullsLeft > 0) this.cache.set(entry.message.id, entry);
  }

  take(id: number): StoredMessage | undefined {
    const entry = this.cache.peek(id);
    if (entry && --entry.pullsLeft <= 0) this.cache.delete(id);
    return entry?.message;
  }
}

export const recentMessagesOf: (broker: Broker) => RecentMessages = perBroker((broker) => new RecentMessages(broker));
