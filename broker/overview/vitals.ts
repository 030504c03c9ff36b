import type { Counts } from "../../contract/groups.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { byGroup, chunked } from "../../contract/lists.ts";
import { readConsumers } from "../../db/insight/consumers.ts";
import { type CounterSums, FEW_GROUPS, readActiveGroups, readCounterSums, type Span } from "../../db/insight/series.ts";
import type { WatchedGroup } from "../../db/insight/watched-groups.ts";
import { readOldestDue } from "../../db/queue/group-heads.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import type { Queryable } from "../../db/session.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { LIVE_MS } from "../insight/series.ts";
import { END_OF_TIME, FINEST_STEP_MS, floorTo, LIVE_STEP_MS } from "../insight/steps.ts";

export const SPARKLINE_MINUTES = 15;
const RECENT_MS = 5 * MINUTE_MS;
/** Other requests run between two batches. */
const GROUPS_AT_ONCE = 500;
const MOST_READ_TOGETHER = 300;

/** How one group is doing now. */
export interface Vitals {
  group: WatchedGroup;
  counts: Counts;
  oldestPendingMs: number;
  consumers: number;
  /** Those of the sparkline's minutes in which something happened. */
  minutes: CounterSums[];
  /** The last minute: in small steps if there is a backlog, and otherwise as one. */
  latest: CounterSums[];
}

export function recentSpan(now: number): Span {
  return { step: MINUTE_MS, from: floorTo(now - RECENT_MS, MINUTE_MS), to: END_OF_TIME };
}

export function sparklineSpan(now: number): Span {
  return { step: MINUTE_MS, from: floorTo(now, MINUTE_MS) - (SPARKLINE_MINUTES - 1) * MINUTE_MS, to: END_OF_TIME };
}

export function latestSpan(now: number): Span {
  return { step: FINEST_STEP_MS, from: floorTo(now - MINUTE_MS, FINEST_STEP_MS), to: END_OF_TIME };
}

const idsOf = (all: readonly Vitals[]): number[] => all.map(({ group }) => group.id);

async function readCountsAndConsumers(db: Queryable, groups: readonly WatchedGroup[], now: number): Promise<Vitals[]> {
  const ids = groups.map(({ id }) => id);
  const [counts, consumers] = await Promise.all([
    readCounts(db, ids),
    readConsumers(db, ids, now - LIVE_MS).then(byGroup),
  ]);
  const waiting = [...counts]
    .filter(([, { pending, retrying, scheduled }]) => pending + retrying + scheduled > 0)
    .map(([id]) => id);
  const oldestDue = waiting.length > 0 ? await readOldestDue(db, waiting) : undefined;
  return groups.map((group) => ({
    group,
    counts: counts.get(group.id) ?? zeroCounts(),
    oldestPendingMs: group.delays ? 0 : Math.max(0, now - (oldestDue?.get(group.id) ?? now)),
    consumers: consumers.get(group.id)?.length ?? 0,
    minutes: [],
    latest: [],
  }));
}

async function addActivity(db: Queryable, all: readonly Vitals[], now: number): Promise<void> {
  const readLatest = (some: readonly Vitals[], stepMs: number): Promise<CounterSums[]> | [] =>
    some.length > 0 ? readCounterSums(db, idsOf(some), latestSpan(now), stepMs) : [];
  const hasBacklog = ({ counts }: Vitals): boolean => counts.pending + counts.retrying > 0;
  const [minutes, ...latest] = await Promise.all([
    readCounterSums(db, idsOf(all), sparklineSpan(now), MINUTE_MS),
    readLatest(all.filter(hasBacklog), LIVE_STEP_MS),
    readLatest(
      all.filter((vitals) => !hasBacklog(vitals)),
      2 * MINUTE_MS,
    ),
  ]);
  const [minutesOf, latestOf] = [byGroup(minutes), byGroup(latest.flat())];
  for (const vitals of all) {
    vitals.minutes = minutesOf.get(vitals.group.id) ?? [];
    vitals.latest = latestOf.get(vitals.group.id) ?? [];
  }
}

/** In the order of `groups`. An idle group costs one row of counts. */
export async function readVitals(db: Queryable, groups: readonly WatchedGroup[], now: number): Promise<Vitals[]> {
  const all: Vitals[] = [];
  for (const some of chunked(groups, GROUPS_AT_ONCE)) all.push(...(await readCountsAndConsumers(db, some, now)));
  const work = all.length > MOST_READ_TOGETHER ? await readActiveGroups(db, sparklineSpan(now)) : undefined;
  const active = all.filter(({ group }) => work?.has(group.id) ?? true);
  for (const some of chunked(active, active.length > MOST_READ_TOGETHER ? FEW_GROUPS : MOST_READ_TOGETHER))
    await addActivity(db, some, now);
  return all;
}
