import type { DeadReason } from "../contract/states.ts";

/** Attempts that ended. A lease handed back untried is none. */
export interface AttemptCounts {
  consumer: string | null;
  version: string | null;
  succeeded: number;
  failed: number;
  /** How many of them were not first attempts. */
  retries: number;
  /** How many of the failed ones got no answer, as when the consumer was killed. */
  lost?: number;
}

export interface CauseCounts {
  /** Present when the error occurred, rather than only leaving or rejoining the dead letters. */
  sample?: string;
  /** With `sample`. */
  title?: string;
  /** With `sample`, in a database that version 0.1 has used. */
  formerFingerprint?: string;
  /** How many deliveries died of it, whatever became of them afterwards. */
  died?: number;
  failures: number;
  /** Those of the failures that a consumer reported for a first attempt. */
  firstFailures?: number;
  /** The change in dead letters, archived ones left out, whose last error this is. */
  dead: number;
}

/** What happened in one group during one transaction. */
export interface Activity {
  /** New deliveries. */
  published?: number;
  died?: number;
  /** The deaths by reason, leaving out those whose last attempt got no answer. */
  deaths?: Partial<Record<DeadReason, number>>;
  /** Dead deliveries that were sent again. */
  redriven?: number;
  /** Deliveries that a consumer handed back untried. */
  released?: number;
  /** The change in pending and processing deliveries. */
  dueGrowth?: number;
  attempts?: AttemptCounts[];
  /** Answered attempts, by `durationBin` of the time from lease to answer. */
  durations?: Record<number, number>;
  /** First attempts, by `waitBin` of the time from becoming due to the lease. */
  waits?: Record<number, number>;
  /** By fingerprint. */
  errors?: Record<string, CauseCounts>;
}

/** Eight bins to each doubling, so a percentile is within 5%. */
export function durationBin(ms: number): number {
  return Math.round(Math.log2(Math.max(ms, 0) + 1) * 8);
}

/** Every fourth of the same bins: waits spread widely, and need less precision. */
export function waitBin(ms: number): number {
  return (durationBin(ms) + 2) & ~3;
}

export function binDuration(bin: number): number {
  return Math.round(2 ** (bin / 8) - 1);
}

/** A group's activity in one transaction, on its way to the charts. */
export interface ActivityEntry {
  groupId: number;
  at: number;
  /** The change in pending and retrying deliveries. */
  growth: number;
  activity: Activity;
}
