import type { Filter, GroupSettings } from "../contract/groups.ts";
import type { TopicSettings } from "../contract/topics.ts";
import type { QueueDefinition } from "./amqp/queue.ts";

export interface StoredTopic {
  id: number;
  name: string;
  /** 1, or null once it is deleted, which frees the name. */
  live: number | null;
  /** Rises with each change that waits for the publishes in flight. */
  version: number;
  settings: TopicSettings;
  hadGroup: boolean;
  createdAt: number;
  deletedAt: number | null;
}

/** What is left of a new group's catch-up, under the filter and TTL that it was created with. */
export interface Backfill {
  afterId: number;
  lastId: number;
  since: number;
  filter: Filter | null;
  ttlMs: number | null;
}

export interface StoredGroup {
  id: number;
  topicId: number;
  topicName: string;
  name: string;
  /** 1, or null once it is deleted, which frees the name. */
  live: number | null;
  settings: GroupSettings;
  startsFrom: string;
  backfill: Backfill | null;
  /** A copy of the setting, so that upkeep need not read every group's settings. */
  expiresAfterMs: number | null;
  /** The revision of its topic at which it last changed. */
  revision: number;
  /** Set by a consumer's `pauseMs`. It may be in the past. */
  pausedUntil: number | null;
  /** Since when its breaker has been open, if it is. */
  breakerOpenedAt: number | null;
  /** Present if it was declared as an AMQP queue. */
  queue: QueueDefinition | null;
  createdAt: number;
  deletedAt: number | null;
}

/** It goes away by itself, as the group of a broadcast's instance does, or an exclusive queue. */
export function isTemporary({ expiresAfterMs, queue }: StoredGroup): boolean {
  return expiresAfterMs !== null || (queue !== null && queue.temporaryFor !== null);
}

export type TopicRef = Pick<StoredTopic, "id" | "name">;
