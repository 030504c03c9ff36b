import type { Counts } from "../../../contract/groups.ts";
import { STATES } from "../../../contract/states.ts";
import { type Activity, type CauseCounts, durationBucket } from "../../../domain/activity.ts";
import type { Cause } from "../../../domain/cause.ts";
import { type LedgerEntry, zeroCounts } from "../../../domain/counts.ts";
import type { Delivery, Move } from "../../../domain/delivery.ts";

/** Sums up a transaction for the ledger. */
export class ActivityCounter {
  private readonly groups = new Map<number, { counts: Counts; activity: Activity }>();

  countMove({ before, after }: Move): void {
    if (before) this.count(before, -1);
    if (!after) return;
    this.count(after, 1);
    const { activity } = this.of(after.groupId);
    if (!before) activity.published = (activity.published ?? 0) + 1;
    if (after.state === "dead" && before?.state !== "dead") this.countDeath(activity, after);
  }

  /** `durationMs` is null if no answer came. */
  countAttempt(
    { groupId, consumer, version, attempts }: Delivery,
    outcome: "succeeded" | "failed",
    durationMs: number | null,
  ): void {
    const { activity } = this.of(groupId);
    activity.attempts ??= [];
    let counts = activity.attempts.findLast((entry) => entry.consumer === consumer && entry.version === version);
    if (!counts) {
      counts = { consumer, version, succeeded: 0, failed: 0, retries: 0 };
      activity.attempts.push(counts);
    }
    counts[outcome]++;
    if (attempts > 1) counts.retries++;
    if (durationMs === null) return;
    const bucket = durationBucket(durationMs);
    activity.durations ??= {};
    activity.durations[bucket] = (activity.durations[bucket] ?? 0) + 1;
  }

  /** `failures` is 0 for a death that no attempt caused. */
  countError(groupId: number, cause: Cause, failures: 0 | 1): void {
    const counts = this.errorOf(groupId, cause.fingerprint);
    if (counts.sample === undefined) {
      const { sample, title, formerFingerprint } = cause;
      Object.assign(counts, { sample, title, formerFingerprint });
    }
    counts.failures += failures;
  }

  pendingChange(groupId: number): number {
    return this.of(groupId).counts.pending;
  }

  entries(at: number): LedgerEntry[] {
    const entries: LedgerEntry[] = [];
    for (const [groupId, { counts, activity }] of this.groups) {
      const active = Object.keys(activity).length > 0;
      if (active || STATES.some((state) => counts[state] !== 0))
        entries.push({ groupId, at, counts, activity: active ? activity : null });
    }
    return entries;
  }

  private countDeath(activity: Activity, { groupId, fingerprint }: Delivery): void {
    activity.died = (activity.died ?? 0) + 1;
    if (fingerprint !== null) {
      const counts = this.errorOf(groupId, fingerprint);
      counts.died = (counts.died ?? 0) + 1;
    }
  }

  private count({ groupId, state, archivedAt, fingerprint }: Delivery, change: 1 | -1): void {
    if (archivedAt !== null) return;
    this.of(groupId).counts[state] += change;
    if (state === "dead" && fingerprint !== null) this.errorOf(groupId, fingerprint).dead += change;
  }

  private errorOf(groupId: number, fingerprint: string): CauseCounts {
    const { activity } = this.of(groupId);
    activity.errors ??= {};
    activity.errors[fingerprint] ??= { failures: 0, dead: 0 };
    return activity.errors[fingerprint];
  }

  private of(groupId: number): { counts: Counts; activity: Activity } {
    let entry = this.groups.get(groupId);
    if (!entry) {
      entry = { counts: zeroCounts(), activity: {} };
      this.groups.set(groupId, entry);
    }
    return entry;
  }
}

export { ActivityCounter as Tally };
