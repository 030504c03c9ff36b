import type { Counts } from "../../../contract/groups.ts";
import { STATES } from "../../../contract/states.ts";
import { type Activity, type CauseCounts, durationBin, waitBin } from "../../../domain/activity.ts";
import type { Cause } from "../../../domain/cause.ts";
import { type LedgerEntry, zeroCounts } from "../../../domain/counts.ts";
import type { Delivery, Move } from "../../../domain/delivery.ts";

function addTo(histogram: Record<number, number> = {}, bin: number): Record<number, number> {
  histogram[bin] = (histogram[bin] ?? 0) + 1;
  return histogram;
}

/** Sums up a transaction for the ledger. */
export class ActivityCounter {
  private readonly groups = new Map<number, { counts: Counts; activity: Activity }>();

  countMove({ before, after }: Move): void {
    if (before) this.count(before, -1);
    if (!after) return;
    this.count(after, 1);
    const { activity } = this.of(after.groupId);
    if (after.state === "dead" && before?.state !== "dead") this.countDeath(activity, after);
    if (!before) activity.published = (activity.published ?? 0) + 1;
    else if (before.state === "dead" && after.state !== "dead") activity.redriven = (activity.redriven ?? 0) + 1;
    else if (before.state === "processing" && after.state !== "succeeded") this.countReturn(activity, before, after);
  }

  /** `durationMs` is null if no answer came. */
  countAttempt(
    { groupId, consumer, version, attempts, dueAt, changedAt }: Delivery,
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
    else activity.waits = addTo(activity.waits, waitBin(changedAt - dueAt));
    if (durationMs !== null) activity.durations = addTo(activity.durations, durationBin(durationMs));
    else if (outcome === "failed") counts.lost = (counts.lost ?? 0) + 1;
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

  changeOf(groupId: number): Readonly<Counts> {
    return this.of(groupId).counts;
  }

  entries(at: number): LedgerEntry[] {
    const entries: LedgerEntry[] = [];
    for (const [groupId, { counts, activity }] of this.groups) {
      if (counts.pending + counts.processing !== 0) activity.dueGrowth = counts.pending + counts.processing;
      const active = Object.keys(activity).length > 0;
      if (active || STATES.some((state) => counts[state] !== 0))
        entries.push({ groupId, at, counts, activity: active ? activity : null });
    }
    return entries;
  }

  private countDeath(activity: Activity, { groupId, fingerprint, deadReason, leaseId }: Delivery): void {
    activity.died = (activity.died ?? 0) + 1;
    if (fingerprint !== null) {
      const counts = this.errorOf(groupId, fingerprint);
      counts.died = (counts.died ?? 0) + 1;
    }
    if (deadReason === null || (deadReason === "exhausted" && leaseId === null)) return;
    activity.deaths ??= {};
    activity.deaths[deadReason] = (activity.deaths[deadReason] ?? 0) + 1;
  }

  /** A delivery that left its lease without succeeding. It keeps its `leaseId` only if the consumer answered. */
  private countReturn(activity: Activity, held: Delivery, after: Delivery): void {
    if (after.attempts < held.attempts) activity.released = (activity.released ?? 0) + 1;
    else if (held.attempts === 1 && after.leaseId !== null && after.fingerprint !== null) {
      const counts = this.errorOf(after.groupId, after.fingerprint);
      counts.firstFailures = (counts.firstFailures ?? 0) + 1;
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
