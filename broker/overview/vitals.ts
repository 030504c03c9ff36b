import type { Counts } from "../../contract/groups.ts";
import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import type { Figures } from "../../contract/look/figures.ts";
import { STATES } from "../../contract/states.ts";
import { readConsumers } from "../../db/insight/consumers.ts";
import { type Bucket, readBuckets, type Span } from "../../db/insight/series.ts";
import { sumOf, type Tally } from "../../db/insight/tally.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { describeGroups } from "../engine/catalog/describe.ts";
import type { Ground } from "../ground/ground.ts";
import { catchUp } from "../insight/fold.ts";
import { attemptsOf, byGroup, failureRate, shareOf, sumBetween } from "../insight/rates.ts";
import type { Scope } from "../insight/scope.ts";
import { LIVE_MS } from "../insight/series.ts";
import { END_OF_TIME, FINEST_STEP_MS, floorTo } from "../insight/steps.ts";

const SPARKLINE_MINUTES = 15;
const RECENT_MS = 5 * MINUTE_MS;

/** How one group is doing now. */
export interface Vitals {
  group: StoredGroup;
  counts: Counts;
  oldestPendingMs: number;
  consumers: number;
  /** The buckets of the sparkline. */
  minutes: Bucket[];
  /** The last 5 minutes. */
  recent: Tally;
  /** The last minute, and how many seconds of it the group has lived. */
  latest: Tally;
  latestSeconds: number;
}

export function recentSpan(now: number): Span {
  return { step: MINUTE_MS, from: floorTo(now - RECENT_MS, MINUTE_MS), to: END_OF_TIME };
}

function sparklineStart(now: number): number {
  return floorTo(now, MINUTE_MS) - (SPARKLINE_MINUTES - 1) * MINUTE_MS;
}

/** With `detail`, the tallies also hold handler times and versions. */
export async function readVitals(
  ground: Ground,
  scope: Scope,
  detail: boolean,
): Promise<{ now: number; vitals: Vitals[] }> {
  await catchUp(ground);
  const { db } = ground;
  const now = ground.clock.now();
  const groups = [...scope.groups.values()];
  const latestFrom = floorTo(now - MINUTE_MS, FINEST_STEP_MS);
  const [described, minutes, latest, consumers] = await Promise.all([
    describeGroups(ground, groups),
    readBuckets(db, scope.groupIds, [{ step: MINUTE_MS, from: sparklineStart(now), to: END_OF_TIME }], detail).then(
      byGroup,
    ),
    readBuckets(db, scope.groupIds, [{ step: FINEST_STEP_MS, from: latestFrom, to: END_OF_TIME }], false).then(byGroup),
    readConsumers(db, scope.groupIds, now - LIVE_MS).then(byGroup),
  ]);
  const vitals = groups.map((group, index) => ({
    group,
    counts: described[index]?.counts ?? zeroCounts(),
    oldestPendingMs: described[index]?.oldestPendingMs ?? 0,
    consumers: consumers.get(group.id)?.length ?? 0,
    minutes: minutes.get(group.id) ?? [],
    recent: sumBetween(minutes.get(group.id) ?? [], recentSpan(now).from, END_OF_TIME),
    latest: sumOf(latest.get(group.id) ?? []),
    latestSeconds: Math.max(now - Math.max(latestFrom, group.createdAt), FINEST_STEP_MS) / SECOND_MS,
  }));
  return { now, vitals };
}

function sparklineOf(buckets: readonly Bucket[], backlogNow: number, now: number): Figures["sparkline"] {
  const start = sparklineStart(now);
  const minutes = Array.from({ length: SPARKLINE_MINUTES }, () => ({ succeeded: 0, failed: 0, growth: 0 }));
  let backlog = backlogNow;
  for (const { at, succeeded, failed, growth } of buckets) {
    const minute = minutes[Math.floor((at - start) / MINUTE_MS)];
    if (!minute) continue;
    minute.succeeded += succeeded;
    minute.failed += failed;
    minute.growth += growth;
    backlog -= growth;
  }
  return {
    backlog: minutes.map(({ growth }) => {
      backlog += growth;
      return Math.max(backlog, 0);
    }),
    succeeded: minutes.map(({ succeeded }) => succeeded),
    failed: minutes.map(({ failed }) => failed),
  };
}

/** The figures of one group, or of several together. */
export function figuresOf(all: readonly Vitals[], now: number): Figures {
  const total = (part: (vitals: Vitals) => number): number => all.reduce((sum, vitals) => sum + part(vitals), 0);
  const perSecond = (count: (latest: Tally) => number): number =>
    Math.round(total(({ latest, latestSeconds }) => count(latest) / latestSeconds) * 1000) / 1000;
  const counts = zeroCounts();
  for (const state of STATES) counts[state] = total((vitals) => vitals.counts[state]);
  const backlog = counts.pending + counts.retrying;
  const recent = sumOf(all.map((vitals) => vitals.recent));
  const shrinking = total(({ latest, latestSeconds }) => -latest.growth / latestSeconds);
  const drainMs = shrinking > 0 ? Math.round((backlog / shrinking) * SECOND_MS) : null;
  return {
    counts,
    backlog,
    oldestPendingMs: all.reduce((oldest, vitals) => Math.max(oldest, vitals.oldestPendingMs), 0),
    inPerSecond: perSecond(({ published }) => published),
    outPerSecond: perSecond(({ succeeded, died }) => succeeded + died),
    attempts: attemptsOf(recent),
    failureRate: failureRate(recent),
    retryRate: shareOf(recent.retries, recent) ?? 0,
    consumers: total(({ consumers }) => consumers),
    drainMs: backlog === 0 ? 0 : drainMs,
    sparkline: sparklineOf(
      all.flatMap(({ minutes }) => minutes),
      backlog,
      now,
    ),
  };
}
