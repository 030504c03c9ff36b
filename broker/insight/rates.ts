import type { VersionFigures } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { sumOf, type Tally } from "../../db/insight/tally.ts";
import { bucketDuration } from "../../domain/activity.ts";

export type Outcomes = Pick<Tally, "succeeded" | "failed">;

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

/** The handler time that this share of answered attempts stayed within. */
export function percentileMs({ durations }: Tally, share: number): number | null {
  let left = share * durations.reduce((total, count) => total + count, 0);
  for (let bucket = 0; bucket < durations.length; bucket++) {
    left -= durations[bucket] ?? 0;
    if (durations[bucket] && left <= 1e-9) return bucketDuration(bucket);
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

export function sumBetween(buckets: readonly Bucket[], from: number, to: number): Tally {
  return sumOf(buckets.filter(({ at }) => at >= from && at < to));
}

/** The newest version first. */
export function versionFigures({ versions }: Tally): VersionFigures[] {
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
