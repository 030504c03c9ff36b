import { sumBy } from "../../contract/lists.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { floorTo, LIVE_STEP_MS } from "../insight/steps.ts";

/** How many deliveries a group holds at one moment. */
export interface Levels {
  /** Pending or processing: the work that consumers owe. */
  due: number;
  /** Pending or retrying. */
  backlog: number;
}

/** A bucket with the levels at its start. */
export interface HistoryBucket extends Bucket, Levels {}

/** What one group did over some time. A quiet step has no bucket. */
export interface History {
  /** Oldest first. */
  buckets: HistoryBucket[];
  /** The levels after the last bucket. */
  end: Levels;
}

/** Sorts the buckets, and works their levels out backwards from those at the end. */
export function historyOf(buckets: Bucket[], end: Levels): History {
  const sorted = buckets.sort((a, b) => a.at - b.at) as HistoryBucket[];
  sorted.reduceRight((after, bucket) => {
    bucket.due = after.due - bucket.dueGrowth;
    bucket.backlog = after.backlog - bucket.growth;
    return bucket;
  }, end);
  return { buckets: sorted, end };
}

export function widthOf({ step }: Bucket): number {
  return Math.max(step, LIVE_STEP_MS);
}

/** The index of the first item that starts at or after a time. */
function indexAt(items: readonly { at: number }[], at: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.at ?? 0) < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Of items that are sorted by time, those that start in a range. */
export function between<Item extends { at: number }>(items: readonly Item[], from: number, to: number): Item[] {
  return items.slice(indexAt(items, from), indexAt(items, to));
}

export function levelsAt({ buckets, end }: History, at: number): Levels {
  const { due, backlog } = buckets[indexAt(buckets, at)] ?? end;
  return { due: Math.max(due, 0), backlog: Math.max(backlog, 0) };
}

export function sumBetween(history: History, from: number, to: number, amountOf: (bucket: Bucket) => number): number {
  return sumBy(between(history.buckets, from, to), amountOf);
}

/** Sorted buckets, gathered by the step of time that they start in. */
export function inSteps<Item extends Bucket>(buckets: readonly Item[], stepMs: number): Item[][] {
  const steps: Item[][] = [];
  let start = Number.NaN;
  for (const bucket of buckets) {
    if (floorTo(bucket.at, stepMs) !== start) steps.push([]);
    start = floorTo(bucket.at, stepMs);
    steps.at(-1)?.push(bucket);
  }
  return steps;
}

/** Sorted buckets, gathered from the newest back into steps of at least `leastMs` and `leastCount`. Newest first. */
export function* stepsBack<Item extends Bucket>(
  buckets: readonly Item[],
  leastMs: number,
  leastCount: number,
  countOf: (bucket: Bucket) => number,
): Generator<Item[]> {
  let [end, count] = [buckets.length, 0];
  for (let index = buckets.length - 1; index >= 0; index--) {
    const [first, last] = [buckets[index], buckets[end - 1]] as [Item, Item];
    count += countOf(first);
    if (count < leastCount || last.at + widthOf(last) - first.at < leastMs) continue;
    yield buckets.slice(index, end);
    [end, count] = [index, 0];
  }
}

/** Deliveries that became due: new ones, retries, redrives, and delayed ones whose time came. */
export function arrivalsOf({ succeeded, failed, expired, overflow, dueGrowth }: Bucket): number {
  return succeeded + failed + expired + overflow + dueGrowth;
}
