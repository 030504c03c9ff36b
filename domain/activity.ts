/** Attempts that ended. A lease handed back untried is none. */
export interface AttemptCounts {
  consumer: string | null;
  version: string | null;
  succeeded: number;
  failed: number;
  /** How many of them were not first attempts. */
  retries: number;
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
  /** The change in dead letters, archived ones left out, whose last error this is. */
  dead: number;
}

/** What happened in one group during one transaction. */
export interface Activity {
  /** New deliveries. */
  published?: number;
  died?: number;
  attempts?: AttemptCounts[];
  /** Answered attempts by `durationBucket` of the time from lease to answer. */
  durations?: Record<number, number>;
  /** By fingerprint. */
  errors?: Record<string, CauseCounts>;
}

/** Eight buckets to each doubling, so a percentile is within 5%. */
export function durationBucket(ms: number): number {
  return Math.round(Math.log2(Math.max(ms, 0) + 1) * 8);
}

export function bucketDuration(bucket: number): number {
  return Math.round(2 ** (bucket / 8) - 1);
}

/** A group's activity in one transaction, on its way to the charts. */
export interface ActivityEntry {
  groupId: number;
  at: number;
  /** The change in pending and retrying deliveries. */
  growth: number;
  activity: Activity;
}
