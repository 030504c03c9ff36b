import type { VersionFigures } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import type { Histogram, Totals } from "../../db/insight/totals.ts";
import { binDuration } from "../../domain/activity.ts";

export type Outcomes = Pick<Totals, "succeeded" | "failed">;

export function attemptsOf({ succeeded, failed }: Outcomes): number {
  return succeeded + failed;
}

/** A count as a share of the attempts; null without any. */
export function shareOf(count: number, outcomes: Outcomes): number | null {
  return attemptsOf(outcomes) > 0 ? count / attemptsOf(outcomes) : null;
}

export function failureRate(outcomes: Outcomes): number {
  return shareOf(outcomes.failed, outcomes) ?? 0;
}

export function countOf(histogram: Histogram, fromBin = 0): number {
  let count = 0;
  for (let bin = fromBin; bin < histogram.length; bin++) count += histogram[bin] ?? 0;
  return count;
}

/** The time that this share of a histogram's counts stayed within. */
export function percentileMs(histogram: Histogram, share: number): number | null {
  let left = share * countOf(histogram);
  for (let bin = 0; bin < histogram.length; bin++) {
    left -= histogram[bin] ?? 0;
    if (histogram[bin] && left <= 1e-9) return binDuration(bin);
  }
  return null;
}

export function groupedBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export function byGroup<Item extends { groupId: number }>(items: Iterable<Item>): Map<number, Item[]> {
  return groupedBy(items, ({ groupId }) => groupId);
}

/** The newest version first. */
export function versionFigures({ versions }: Totals): VersionFigures[] {
  return [...versions]
    .sort(([, a], [, b]) => a.firstAt - b.firstAt)
    .reverse()
    .map(([version, { attempts, failed, firstAt, lastAt }]) => ({
      version,
      attempts,
      failed,
      failureRate: attempts > 0 ? failed / attempts : 0,
      firstSeenAt: isoTime(firstAt),
      lastSeenAt: isoTime(lastAt),
    }));
}

export function entryIn<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

export function sumBy<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item);
  return sum;
}

export function chunked<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
