import { entryIn } from "../../contract/lists.ts";
import { hasActivity, takeActivity, tryLockInsight } from "../../db/insight/activity.ts";
import { readReleasesBetween } from "../../db/insight/releases.ts";
import { addToSeries, type Bucket, emptyBucket, takeUnrolled, UNROLLED } from "../../db/insight/series.ts";
import { addEntry } from "../../db/insight/totals.ts";
import type { Queryable } from "../../db/session.ts";
import { LEDGER_TASK } from "../engine/counts.ts";
import type { Ground } from "../ground/ground.ts";
import { ErrorFold } from "./fold-errors.ts";
import { bucketStart, FINEST_STEP_MS, LIVE_STEP_MS, rolledUpBefore, TIERS } from "./steps.ts";

export const CHARTS_TASK = "charts";

const ENTRIES_AT_ONCE = 2000;
const BUCKETS_AT_ONCE = 500;

async function releaseTimesAround(db: Queryable, items: readonly { at: number }[]): Promise<number[]> {
  const times = items.map(({ at }) => at);
  const releases = await readReleasesBetween(db, Math.min(...times) - FINEST_STEP_MS, Math.max(...times) + 1);
  return releases.map(({ at }) => at);
}

/** Moves activity into the series and the error groups. Resolves to true if there is more. */
export async function foldActivity(ground: Ground): Promise<boolean> {
  if (!(await hasActivity(ground.db))) return false;
  return ground.db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const { entries, more } = await takeActivity(tx, ENTRIES_AT_ONCE);
    if (entries.length === 0) return more;
    const releaseTimes = await releaseTimesAround(tx, entries);
    const buckets = new Map<string, Bucket>();
    const errors = new ErrorFold();
    for (const entry of entries) {
      const key = { step: UNROLLED, at: bucketStart(entry.at, LIVE_STEP_MS, releaseTimes), groupId: entry.groupId };
      addEntry(
        entryIn(buckets, `${key.groupId}:${key.at}`, () => emptyBucket(key)),
        entry,
      );
      errors.add(entry, bucketStart(entry.at, FINEST_STEP_MS, releaseTimes));
    }
    await addToSeries(tx, [...buckets.values()]);
    await errors.write(tx);
    return more;
  });
}

/** Adds the buckets that have grown old to every tier. */
export function rollUp(ground: Ground): Promise<boolean> {
  return ground.db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const buckets = await takeUnrolled(tx, rolledUpBefore(ground.clock.now()), BUCKETS_AT_ONCE);
    if (buckets.length === 0) return false;
    const releaseTimes = await releaseTimesAround(tx, buckets);
    await addToSeries(
      tx,
      buckets.flatMap((bucket) =>
        TIERS.map(({ step }) => ({ ...bucket, step, at: bucketStart(bucket.at, step, releaseTimes) })),
      ),
    );
    return buckets.length === BUCKETS_AT_ONCE;
  });
}

/**
 * Folds what has been committed so far, so that a reader sees its own last ack. If that fails, or another fold has the
 * lock, it reads what is there.
 */
export async function catchUp({ upkeep }: Ground): Promise<void> {
  await upkeep.catchUp(LEDGER_TASK);
  await upkeep.catchUp(CHARTS_TASK);
}
