import type { Counts } from "../../contract/groups.ts";
import { STATES } from "../../contract/states.ts";
import { addErrors, addToErrorSeries, type ErrorBucket, errorKey, type SampledError } from "../../db/insight/errors.ts";
import { addToCounts, ledgerHasEntries, takeLedger, tryLockInsight } from "../../db/insight/ledger.ts";
import { readReleasesBetween } from "../../db/insight/releases.ts";
import { addToSeries, type Slot, takeUnrolled, UNROLLED } from "../../db/insight/series.ts";
import { addDuration, addVersion, emptyTally, type Tally } from "../../db/insight/tally.ts";
import { type ErrorTally, type LedgerEntry, zeroCounts } from "../../db/queue/ledger.ts";
import type { Broker } from "../broker.ts";
import { perBroker } from "../per-broker.ts";
import { FINEST_STEP_MS, floorTo, TIERS } from "./steps.ts";

export const FOLD_TASK = "ledger";

const ENTRIES_AT_ONCE = 2000;
const BUCKETS_AT_ONCE = 500;

function entryIn<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

function addEntry(tally: Tally, { at, counts, activity }: LedgerEntry): void {
  tally.growth += counts.pending + counts.retrying;
  tally.published += activity?.published ?? 0;
  tally.died += activity?.died ?? 0;
  for (const { version, succeeded, failed, retries } of activity?.attempts ?? []) {
    tally.succeeded += succeeded;
    tally.failed += failed;
    tally.retries += retries;
    addVersion(tally, version, { attempts: succeeded + failed, failed, firstAt: at, lastAt: at });
  }
  for (const [bucket, count] of Object.entries(activity?.durations ?? {})) addDuration(tally, Number(bucket), count);
}

/** Ledger entries, summed into the rows that they change. */
class Fold {
  readonly counts = new Map<number, Counts>();
  readonly buckets = new Map<string, Slot & Tally>();
  readonly errors = new Map<string, SampledError>();
  readonly errorBuckets = new Map<string, ErrorBucket & { step: number }>();

  add(entry: LedgerEntry, bucketAt: number): void {
    const { groupId } = entry;
    const counts = entryIn(this.counts, groupId, zeroCounts);
    for (const state of STATES) counts[state] += entry.counts[state];
    const empty = (): Slot & Tally => ({ step: UNROLLED, at: bucketAt, groupId, ...emptyTally() });
    addEntry(entryIn(this.buckets, `${groupId}:${bucketAt}`, empty), entry);
    for (const [fingerprint, tally] of Object.entries(entry.activity?.errors ?? {})) {
      this.addError(entry, bucketAt, fingerprint, tally);
    }
  }

  private addError({ groupId, at }: LedgerEntry, bucketAt: number, fingerprint: string, tally: ErrorTally): void {
    const ref = { groupId, fingerprint };
    const error = entryIn(
      this.errors,
      errorKey(ref),
      (): SampledError => ({ ...ref, failures: 0, dead: 0, firstSeenAt: at, lastSeenAt: at }),
    );
    error.dead += tally.dead;
    if (tally.sample === undefined) return;
    error.firstSeenAt = error.sample === undefined ? at : Math.min(error.firstSeenAt, at);
    error.lastSeenAt = error.sample === undefined ? at : Math.max(error.lastSeenAt, at);
    error.sample ??= tally.sample;
    error.failures += tally.failures;
    if (tally.failures === 0) return;
    for (const { step } of TIERS) {
      const bucket = { ...ref, step, at: startIn(step, bucketAt), failures: 0 };
      entryIn(this.errorBuckets, `${errorKey(ref)}:${step}:${bucket.at}`, () => bucket).failures += tally.failures;
    }
  }
}

/** The finest step keeps the cuts that releases made. */
function startIn(step: number, bucketAt: number): number {
  return step === FINEST_STEP_MS ? bucketAt : floorTo(bucketAt, step);
}

/** Moves ledger entries into the counts, the series and the error groups. Resolves to true if there are more. */
export async function foldLedger(broker: Broker): Promise<boolean> {
  if (!(await ledgerHasEntries(broker.db))) return false;
  return broker.db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const { entries, more } = await takeLedger(tx, ENTRIES_AT_ONCE);
    if (entries.length === 0) return more;
    const times = entries.map(({ at }) => at);
    const releases = await readReleasesBetween(tx, Math.min(...times) - FINEST_STEP_MS, Math.max(...times) + 1);
    const fold = new Fold();
    for (const entry of entries) {
      // A release starts a new bucket, so that nothing from before it counts as after.
      const cut = releases.findLast(({ at }) => at <= entry.at)?.at ?? 0;
      fold.add(entry, Math.max(floorTo(entry.at, FINEST_STEP_MS), cut));
    }
    await addToSeries(tx, [...fold.buckets.values()]);
    addToCounts(tx, fold.counts);
    addErrors(tx, [...fold.errors.values()]);
    addToErrorSeries(tx, [...fold.errorBuckets.values()]);
    return more;
  });
}

/** Adds buckets that are over to every tier. */
export function rollUp(broker: Broker): Promise<boolean> {
  return broker.db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const buckets = await takeUnrolled(tx, floorTo(broker.clock.now(), FINEST_STEP_MS), BUCKETS_AT_ONCE);
    await addToSeries(
      tx,
      buckets.flatMap((bucket) => TIERS.map(({ step }) => ({ ...bucket, step, at: startIn(step, bucket.at) }))),
    );
    return buckets.length === BUCKETS_AT_ONCE;
  });
}

const catchUps = perBroker((): { running?: Promise<void>; next?: Promise<void> } => ({}));

/**
 * Folds what has been committed so far, so that a reader sees its own last ack. Readers that arrive together share a
 * fold. If the database takes no writes, they read what is there.
 */
export function catchUp(broker: Broker): Promise<void> {
  const state = catchUps(broker);
  state.next ??= Promise.resolve(state.running).then(() => {
    state.next = undefined;
    state.running = broker.upkeep.run(FOLD_TASK).catch(() => {});
    return state.running;
  });
  return state.next;
}
