import type { PartitionRow } from "../../../db/queue/streams.ts";
import type { LedgerEntry } from "../../../domain/counts.ts";
import type { Move } from "../../../domain/delivery.ts";
import type { MessageFields, StoredMessage } from "../../../domain/message.ts";

/** A message that has just been stored, and how many of its groups have yet to finish it. */
export interface UnfinishedMessage {
  message: StoredMessage;
  groupsLeft: number;
}

/** What a transaction did. The engine's own parts, and whoever subscribes, hear of it after the commit. */
export interface Committed {
  moves: Move[];
  /** Changes in counts, and activity, by group. */
  ledger: LedgerEntry[];
  /** The small ones among the messages that it stored, by id. */
  messages: Map<number, UnfinishedMessage>;
  /** How many messages it stored, by the name of their topic. */
  stored: Map<string, number>;
  /** Stream partitions that have grown. */
  partitions: PartitionRow[];
  /** The earliest time to which a lease was extended. */
  earliestExtension: number;
  /** The names of topics whose groups have changed. */
  revisedTopics: Set<string>;
  /** The names of topics where a dead letter was not forwarded, as it had gone round too often. */
  cutLoops: Set<string>;
  /** Messages that an exchange routed nowhere. */
  dropped: { topicId: number; fields: MessageFields | null }[];
}

export function nothingCommitted(): Committed {
  return {
    moves: [],
    ledger: [],
    messages: new Map(),
    stored: new Map(),
    partitions: [],
    earliestExtension: Number.POSITIVE_INFINITY,
    revisedTopics: new Set(),
    cutLoops: new Set(),
    dropped: [],
  };
}
