import { LRUCache } from "lru-cache";
import { isFinished, isWaiting } from "../../../contract/states.ts";
import type { Connections } from "../../../db/connections.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import type { Committed, UnfinishedMessage } from "../deliveries/committed.ts";

const CACHE_BYTES = 128 * 1024 * 1024;
const LARGEST_BYTES = 32 * 1024;

const isOver = (delivery: Delivery | null): boolean => !delivery || isFinished(delivery.state);

export function isWorthKeeping({ responseBytes, fields }: StoredMessage): boolean {
  return responseBytes <= LARGEST_BYTES && fields?.deliverAt === undefined;
}

/**
 * Messages that this node has just stored, kept until each of their groups has finished them, which saves a query for
 * each pull, a retry's included. What a pull returns of a message never changes, so a copy cannot go stale.
 * `responseBytes` is several times the memory of a typical message.
 */
export class RecentMessages {
  private readonly cache = new LRUCache<number, UnfinishedMessage>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ message }) => message.responseBytes + 2 * message.size,
  });

  constructor(connections: Connections) {
    // A server that lost transactions gives their ids out again.
    connections.onServerChange(() => this.cache.clear());
  }

  /** Keeps what a transaction has stored and not handed out, and drops what it has finished. */
  follow({ messages, moves }: Committed): void {
    for (const { before, after } of moves) {
      const id = (after ?? before)?.messageId ?? 0;
      if (!before && after && isWaiting(after.state)) this.keep(messages.get(id));
      else if (isOver(after) && (!before || !isOver(before))) this.release(messages.get(id) ?? this.cache.peek(id));
    }
  }

  get(id: number): StoredMessage | undefined {
    return this.cache.peek(id)?.message;
  }

  clear(): void {
    this.cache.clear();
  }

  private keep(entry: UnfinishedMessage | undefined): void {
    if (entry) this.cache.set(entry.message.id, entry);
  }

  private release(entry: UnfinishedMessage | undefined): void {
    // One stays: when its last entry goes, the library wipes arrays that are as long as the largest backlog was.
    if (entry && --entry.groupsLeft <= 0 && this.cache.size > 1) this.cache.delete(entry.message.id);
  }
}
