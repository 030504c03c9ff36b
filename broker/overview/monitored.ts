import { setImmediate as letOthersRun } from "node:timers/promises";
import { byGroup, chunked, sumBy } from "../../contract/lists.ts";
import { readDeadliestIn, readTopErrors } from "../../db/insight/errors.ts";
import { readBuckets } from "../../db/insight/series.ts";
import { addHistogram } from "../../db/insight/totals.ts";
import { isHeld, readWatchedGroups, type WatchedGroup } from "../../db/insight/watched-groups.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import type { Ground } from "../ground/ground.ts";
import { catchUp } from "../insight/fold.ts";
import { percentileMs } from "../insight/rates.ts";
import { figuresOf, type PlainFigures, recentMinutes } from "./figures.ts";
import { readVitals, recentSpan } from "./vitals.ts";

const GROUPS_AT_ONCE = 500;
const TIMED_GROUPS_AT_ONCE = 25;

/** `died` covers the same 5 minutes as the rates. */
export interface MonitoredGroup extends PlainFigures {
  group: WatchedGroup;
  died: number;
  held: boolean;
}

/** For alerts and metrics: every live group of these topics, or of all. It checks no right. */
export async function readMonitoredGroups(ground: Ground, topics: readonly string[] | null): Promise<MonitoredGroup[]> {
  await catchUp(ground);
  const groups = await readWatchedGroups(ground.db, { topics });
  const now = ground.clock.now();
  const monitored: MonitoredGroup[] = [];
  for (const some of chunked(await readVitals(ground.db, groups, now), GROUPS_AT_ONCE)) {
    for (const vitals of some)
      monitored.push({
        ...figuresOf([vitals], now),
        group: vitals.group,
        held: isHeld(vitals.group, now),
        died: sumBy(recentMinutes(vitals, now), ({ died }) => died),
      });
    await letOthersRun();
  }
  return monitored;
}

export interface HandlerTimes {
  p50Ms: number | null;
  p99Ms: number | null;
}

/** By group, over the last 5 minutes. */
export async function readHandlerTimes(
  { db, clock }: Ground,
  groups: readonly MonitoredGroup[],
): Promise<Map<number, HandlerTimes>> {
  const times = new Map<number, HandlerTimes>();
  const active = groups.filter(({ attempts }) => attempts > 0).map(({ group }) => group.id);
  for (const ids of chunked(active, TIMED_GROUPS_AT_ONCE)) {
    for (const [id, buckets] of byGroup(await readBuckets(db, ids, [recentSpan(clock.now())]))) {
      const durations = buckets.map((bucket) => bucket.durations).reduce(addHistogram, []);
      times.set(id, { p50Ms: percentileMs(durations, 0.5), p99Ms: percentileMs(durations, 0.99) });
    }
  }
  return times;
}

/** The title of the cause with most of a group's failed attempts, or of its deaths, in the last 5 minutes. */
export async function readRecentError(
  { db, clock }: Ground,
  groupId: number,
  by: "failures" | "deaths",
): Promise<string | null> {
  const span = recentSpan(clock.now());
  const error =
    by === "deaths" ? await readDeadliestIn(db, groupId, span) : (await readTopErrors(db, [groupId], span, 1))[0];
  return error ? (await causesOf(db, [error], SHORT_SAMPLE))(error).title : null;
}
