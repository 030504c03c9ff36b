import { entryIn } from "../../contract/lists.ts";
import { inheritFromFormer, type SplitCause } from "../../db/causes/former-causes.ts";
import { addErrors, addToErrorSeries, type ErrorBucket, errorKey, type SampledError } from "../../db/insight/errors.ts";
import type { Transaction } from "../../db/session.ts";
import type { ActivityEntry, CauseCounts } from "../../domain/activity.ts";
import { KEPT_MS, startIn, TIERS } from "./steps.ts";

/** The errors in some activity, summed into the rows that they change. */
export class ErrorFold {
  private readonly errors = new Map<string, SampledError>();
  private readonly errorBuckets = new Map<string, ErrorBucket>();
  private readonly splitCauses = new Map<string, SplitCause>();

  add(entry: ActivityEntry, bucketAt: number): void {
    for (const [fingerprint, counts] of Object.entries(entry.activity.errors ?? {})) {
      this.addError(entry, bucketAt, fingerprint, counts);
    }
  }

  async write(tx: Transaction): Promise<void> {
    addErrors(tx, [...this.errors.values()]);
    addToErrorSeries(tx, [...this.errorBuckets.values()]);
    await inheritFromFormer(tx, [...this.splitCauses.values()], KEPT_MS);
  }

  private addError({ groupId, at }: ActivityEntry, bucketAt: number, fingerprint: string, counts: CauseCounts): void {
    const key = errorKey({ groupId, fingerprint });
    const error = entryIn(
      this.errors,
      key,
      (): SampledError => ({ groupId, fingerprint, failures: 0, dead: 0, firstSeenAt: at, lastSeenAt: at }),
    );
    error.dead += counts.dead;
    const { sample, title, formerFingerprint, failures, died = 0 } = counts;
    if (error.sample === undefined) error.lastSeenAt = Math.max(error.lastSeenAt, at);
    if (sample === undefined) return;
    if (error.sample === undefined) Object.assign(error, { sample, title, firstSeenAt: at, lastSeenAt: at });
    error.firstSeenAt = Math.min(error.firstSeenAt, at);
    error.lastSeenAt = Math.max(error.lastSeenAt, at);
    error.failures += failures;
    if (formerFingerprint)
      this.splitCauses.set(`${key}:${formerFingerprint}`, { groupId, fingerprint, formerFingerprint });
    for (const { step } of TIERS) {
      const empty = {
        groupId,
        fingerprint,
        step,
        at: startIn(step, bucketAt),
        failures: 0,
        died: 0,
        firstAt: at,
        lastAt: at,
      };
      const bucket = entryIn(this.errorBuckets, `${key}:${step}:${empty.at}`, () => empty);
      bucket.failures += failures;
      bucket.died += died;
      bucket.firstAt = Math.min(bucket.firstAt, at);
      bucket.lastAt = Math.max(bucket.lastAt, at);
    }
  }
}
