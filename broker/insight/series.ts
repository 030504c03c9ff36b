import { HOUR_MS, SECOND_MS } from "../../contract/limits.ts";
import type { Consumer, Point, Series, VersionFigures } from "../../contract/look/figures.ts";
import type { Range } from "../../contract/routes/range.ts";
import { isoTime } from "../../contract/values.ts";
import { type ConsumerRow, readConsumers } from "../../db/insight/consumers.ts";
import { readReleasesBetween } from "../../db/insight/releases.ts";
import { readBacklogs, readBuckets } from "../../db/insight/series.ts";
import { sumOf, type Tally } from "../../db/insight/tally.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { markerOf, touches } from "../releases/markers.ts";
import { catchUp } from "./fold.ts";
import { attemptsOf, groupedBy, percentileMs, shareOf, versionFigures } from "./rates.ts";
import { type About, readableScope } from "./scope.ts";
import { floorTo, gridOf, rangeOf, spansSince } from "./steps.ts";

const MOST_POINTS = 200;
const MOST_CONSUMERS = 1000;

/** A consumer that pulls or waits is seen every 5 s. */
export const LIVE_MS = 30 * SECOND_MS;

export function isLive({ seenAt, inFlight }: ConsumerRow, now: number): boolean {
  return inFlight > 0 || now - seenAt <= LIVE_MS;
}

function figuresOf(tally: Tally, backlog: number): Omit<Point, "at"> {
  return {
    backlog: Math.max(backlog, 0),
    published: tally.published,
    attempts: attemptsOf(tally),
    succeeded: tally.succeeded,
    failed: tally.failed,
    retries: tally.retries,
    dead: tally.died,
    failureRate: shareOf(tally.failed, tally),
    retryRate: shareOf(tally.retries, tally),
    p50Ms: percentileMs(tally, 0.5),
    p99Ms: percentileMs(tally, 0.99),
  };
}

/** The points of a group, or the sums over a topic's groups. */
export async function getSeries(
  ground: Ground,
  actor: Actor,
  about: About & { topic: string },
  range: Range,
): Promise<Series> {
  const { groupIds } = await readableScope(ground, actor, about);
  const now = ground.clock.now();
  const { from, to } = rangeOf(range, now, HOUR_MS);
  const grid = gridOf(from, to, now, MOST_POINTS);
  await catchUp(ground);
  const [buckets, lastBacklogs, releases] = await ground.db.snapshot((view) =>
    Promise.all([
      readBuckets(view, groupIds, [grid], true),
      readBacklogs(view, groupIds, spansSince(grid.to, grid.step)),
      readReleasesBetween(view, grid.from, grid.to),
    ]),
  );
  const bucketsAt = groupedBy(buckets, ({ at }) => floorTo(at, grid.stepMs));
  const tallies = Array.from({ length: grid.length }, (_, index) =>
    sumOf(bucketsAt.get(grid.from + index * grid.stepMs) ?? []),
  );
  const total = sumOf(tallies);
  let backlog = [...lastBacklogs.values()].reduce((sum, one) => sum + one, -total.growth);
  const points = tallies.map((tally, index) => {
    backlog += tally.growth;
    return { at: isoTime(grid.from + index * grid.stepMs), ...figuresOf(tally, backlog) };
  });
  return {
    from: isoTime(grid.from),
    to: isoTime(grid.to),
    stepMs: grid.stepMs,
    points,
    total: figuresOf(total, backlog),
    releases: releases.filter((release) => touches(release, about.topic)).map(markerOf),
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
    readBuckets(ground.db, groupIds, [gridOf(from, to, now, 2 * MOST_POINTS)], true),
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
