import { addErrors, addToErrorSeries, type ErrorBucket, errorKey, type SampledError } from "../../db/insight/errors.ts";
import type { Transaction } from "../../db/session.ts";
import type { ActivityEntry, CauseCounts } from "../../domain/activity.ts";
import { entryIn } from "./rates.ts";
import { startIn, TIERS } from "./steps.ts";

/** The errors in some activity, summed into the rows that they change. */
export class ErrorFold {
  private readonly errors = new Map<string, SampledError>();
  private readonly errorBuckets = new Map<string, ErrorBucket & { step: number }>();

  add(entry: ActivityEntry, bucketAt: number): void {
    for (const [fingerprint, counts] of Object.entries(entry.activity.errors ?? {})) {
      this.addError(entry, bucketAt, fingerprint, counts);
    }
  }

  async write(tx: Transaction): Promise<void> {
    addErrors(tx, [...this.errors.values()]);
    addToErrorSeries(tx, [...this.errorBuckets.values()]);
  }

  private addError({ groupId, at }: ActivityEntry, bucketAt: number, fingerprint: string, counts: CauseCounts): void {
    const ref = { groupId, fingerprint };
    const error = entryIn(
      this.errors,
      errorKey(ref),
      (): SampledError => ({ ...ref, failures: 0, dead: 0, firstSeenAt: at, lastSeenAt: at }),
    );
    error.dead += counts.dead;
    if (counts.sample === undefined) return;
    error.firstSeenAt = error.sample === undefined ? at : Math.min(error.firstSeenAt, at);
    error.lastSeenAt = error.sample === undefined ? at : Math.max(error.lastSeenAt, at);
    error.sample ??= counts.sample;
    error.failures += counts.failures;
    if (counts.failures === 0) return;
    for (const { step } of TIERS) {
      const bucket = { ...ref, step, at: startIn(step, bucketAt), failures: 0 };
      entryIn(this.errorBuckets, `${errorKey(ref)}:${step}:${bucket.at}`, () => bucket).failures += counts.failures;
    }
  }
}
