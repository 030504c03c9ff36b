import type { Baseline } from "./baseline.ts";
import type { History, HistoryBucket } from "./history.ts";

/** What is known of a group besides its history. */
export interface GroupFacts {
  createdAt: number;
  /** When a consumer was last seen pulling, which is noted every 5 s. */
  lastPullAt: number | null;
  /** Paused or backfilling, so its pulls get nothing. */
  paused: boolean;
  /** No consumer is awaited: it has `expiresAfterMs`, only delays, or is a dead-letter queue that nobody pulls. */
  temporary: boolean;
  /** A hold by its breaker or a consumer's `pauseMs`, with whichever of its ends is known. */
  hold: { since: number | null; until: number | null } | null;
  titleOf(fingerprint: string): string | undefined;
}

/** One group after one release, at one moment. Each check reads this and nothing else. */
export interface Observation {
  releasedAt: number;
  /** Excluded. */
  now: number;
  /** The watch ends at `now`, so no more evidence will come. */
  closed: boolean;
  /** Until this time the group was paused or the broker was down, so a wait was not the release's doing. */
  excusedUntil: number;
  history: History;
  /** Those from the release until now. */
  buckets: HistoryBucket[];
  baseline: Baseline;
  facts: GroupFacts;
}
