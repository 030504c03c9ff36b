import { hasActivity, takeActivity, tryLockInsight } from "../../db/insight/activity.ts";
import { readReleasesBetween } from "../../db/insight/releases.ts";
import { addToSeries, type Slot, takeUnrolled, UNROLLED } from "../../db/insight/series.ts";
import { addDuration, addVersion, emptyTally, type Tally } from "../../db/insight/tally.ts";
import type { ActivityEntry } from "../../domain/activity.ts";
import { LEDGER_TASK } from "../engine/counts.ts";
import type { Ground } from "../ground/ground.ts";
import { ErrorFold } from "./fold-errors.ts";
import { entryIn } from "./rates.ts";
import { FINEST_STEP_MS, floorTo, startIn, TIERS } from "./steps.ts";

export const CHARTS_TASK = "charts";

const ENTRIES_AT_ONCE = 2000;
const BUCKETS_AT_ONCE = 500;

function addEntry(tally: Tally, { at, growth, activity }: ActivityEntry): void {
  tally.growth += growth;
  tally.published += activity.published ?? 0;
  tally.died += activity.died ?? 0;
  for (const { version, succeeded, failed, retries } of activity.attempts ?? []) {
    tally.succeeded += succeeded;
    tally.failed += failed;
    tally.retries += retries;
    addVersion(tally, version, { attempts: succeeded + failed, failed, firstAt: at, lastAt: at });
  }
  for (const [bucket, count] of Object.entries(activity.durations ?? {})) addDuration(tally, Number(bucket), count);
}

/** Moves activity into the series and the error groups. Resolves to true if there are more. */
export async function foldActivity(ground: Ground): Promise<boolean> {
  if (!(await hasActivity(ground.db))) return false;
  return ground.db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const { entries, more } = await takeActivity(tx, ENTRIES_AT_ONCE);
    if (entries.length === 0) return more;
    const times = entries.map(({ at }) => at);
    const releases = await readReleasesBetween(tx, Math.min(...times) - FINEST_STEP_MS, Math.max(...times) + 1);
    const buckets = new Map<string, Slot & Tally>();
    const errors = new ErrorFold();
    for (const entry of entries) {
      // A release starts a new bucket, so that nothing from before it counts as after.
      const cut = releases.findLast(({ at }) => at <= entry.at)?.at ?? 0;
      const [at, groupId] = [Math.max(floorTo(entry.at, FINEST_STEP_MS), cut), entry.groupId];
      addEntry(
        entryIn(buckets, `${groupId}:${at}`, () => ({ step: UNROLLED, at, groupId, ...emptyTally() })),
        entry,
      );
      errors.add(entry, at);
    }
    await addToSeries(tx, [...buckets.values()]);
    await errors.write(tx);
    return more;
  });
}

/** Adds buckets that are over to every tier. */
export function rollUp(ground: Ground): Promise<boolean> {
  return ground.db.transaction(async (tx) => {
    if (!(await tryLockInsight(tx))) return false;
    const buckets = await takeUnrolled(tx, floorTo(ground.clock.now(), FINEST_STEP_MS), BUCKETS_AT_ONCE);
    await addToSeries(
      tx,
      buckets.flatMap((bucket) => TIERS.map(({ step }) => ({ ...bucket, step, at: startIn(step, bucket.at) }))),
    );
    return buckets.length === BUCKETS_AT_ONCE;
  });
}

/** Folds what has been committed so far, so that a reader sees its own last ack. If that fails, it reads what is there. */
export async function catchUp({ upkeep }: Ground): Promise<void> {
  await upkeep.catchUp(LEDGER_TASK);
  await upkeep.catchUp(CHARTS_TASK);
}
