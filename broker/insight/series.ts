import { HOUR_MS, SECOND_MS } from "../../contract/limits.ts";
import { groupedBy } from "../../contract/lists.ts";
import type { Consumer, Series, VersionFigures } from "../../contract/look/figures.ts";
import type { Range } from "../../contract/routes/range.ts";
import { isoTime } from "../../contract/values.ts";
import { type ConsumerRow, readConsumers } from "../../db/insight/consumers.ts";
import { type ReleaseRow, readReleasesBetween } from "../../db/insight/releases.ts";
import { readBacklogs, readBuckets } from "../../db/insight/series.ts";
import { sumOf, type Totals } from "../../db/insight/totals.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { catchUp } from "./fold.ts";
import { markerOf, touches } from "./markers.ts";
import { attemptsOf, percentileMs, shareOf, versionFigures } from "./rates.ts";
import { type About, readableScope } from "./scope.ts";
import { floorTo, gridOf, rangeOf, spansSince } from "./steps.ts";

const MOST_POINTS = 200;
const MOST_CONSUMERS = 1000;

/** A consumer that pulls or waits is seen every 5 s. */
export const LIVE_MS = 30 * SECOND_MS;

export function isLive({ seenAt, inFlight }: ConsumerRow, now: number): boolean {
  return inFlight > 0 || now - seenAt <= LIVE_MS;
}

function figuresOf(totals: Totals, backlog: number): Series["total"] {
  return {
    backlog: Math.max(backlog, 0),
    published: totals.published,
    attempts: attemptsOf(totals),
    succeeded: totals.succeeded,
    failed: totals.failed,
    retries: totals.retries,
    dead: totals.died,
    failureRate: shareOf(totals.failed, totals),
    retryRate: shareOf(totals.retries, totals),
    p50Ms: percentileMs(totals.durations, 0.5),
    p99Ms: percentileMs(totals.durations, 0.99),
  };
}

/** The points of a group, or the sums over a topic's groups. */
export async function getSeries(
  ground: Ground,
  actor: Actor,
  about: About & { topic: string },
  range: Range,
): Promise<Series> {
  const { groupIds, groups } = await readableScope(ground, actor, about);
  const now = ground.clock.now();
  const { from, to } = rangeOf(range, now, HOUR_MS);
  const grid = gridOf(from, to, now, MOST_POINTS);
  await catchUp(ground);
  const [buckets, lastBacklogs, releases] = await ground.db.snapshot((view) =>
    Promise.all([
      readBuckets(view, groupIds, [grid]),
      readBacklogs(view, groupIds, spansSince(grid.to, grid.step)),
      readReleasesBetween(view, grid.from, grid.to),
    ]),
  );
  const bucketsAt = groupedBy(buckets, ({ at }) => floorTo(at, grid.stepMs));
  const steps = Array.from({ length: grid.length }, (_, index) =>
    sumOf(bucketsAt.get(grid.from + index * grid.stepMs) ?? []),
  );
  const total = sumOf(steps);
  let backlog = [...lastBacklogs.values()].reduce((sum, one) => sum + one, -total.growth);
  const points = steps.map((totals, index) => {
    backlog += totals.growth;
    const at = grid.from + index * grid.stepMs;
    return { at: isoTime(at), elapsedMs: Math.min(Math.max(now - at, 1), grid.stepMs), ...figuresOf(totals, backlog) };
  });
  const isShown = (release: ReleaseRow): boolean =>
    release.groups
      ? [...groups.values()].some((group) => touches(release, group))
      : touches(release, { topicName: about.topic });
  return {
    from: isoTime(grid.from),
    to: isoTime(grid.to),
    stepMs: grid.stepMs,
    points,
    total: figuresOf(total, backlog),
    releases: releases.filter(isShown).map(markerOf),
  };
}

export async function listConsumers(
  ground: Ground,
  actor: Actor,
  about: Required<About>,
  range: Range,
): Promise<{ consumers: Consumer[]; versions: VersionFigures[] }> {
  const { groupIds } = await readableScope(ground, actor, about);
  const now = ground.clock.now();
  const { from, to } = rangeOf(range, now, HOUR_MS);
  await catchUp(ground);
  const [rows, buckets] = await Promise.all([
    readConsumers(ground.db, groupIds, Math.min(from, now - LIVE_MS)),
    readBuckets(ground.db, groupIds, [gridOf(from, to, now, 2 * MOST_POINTS)]),
  ]);
  const consumers = rows
    .sort((a, b) => Number(isLive(b, now)) - Number(isLive(a, now)) || a.name.localeCompare(b.name))
    .slice(0, MOST_CONSUMERS)
    .map((row) => ({
      name: row.name,
      version: row.version,
      lastSeenAt: isoTime(row.seenAt),
      live: isLive(row, now),
      inFlight: row.inFlight,
    }));
  return { consumers, versions: versionFigures(sumOf(buckets)) };
}
