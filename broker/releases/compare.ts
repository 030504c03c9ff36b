import { MINUTE_MS } from "../../contract/limits.ts";
import type { ReleaseSide } from "../../contract/look/releases.ts";
import { isoTime } from "../../contract/values.ts";
import { readTopErrors } from "../../db/insight/errors.ts";
import {
  type GroupComparison,
  type GroupFinding,
  type ReleaseRow,
  readReleasesBetween,
} from "../../db/insight/releases.ts";
import { type Bucket, readBacklogs, readBuckets, type Span } from "../../db/insight/series.ts";
import { sumOf, type Tally } from "../../db/insight/tally.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import {
  attemptsOf,
  byGroup,
  failureRate,
  percentileMs,
  shareOf,
  sumBetween,
  versionFigures,
} from "../insight/rates.ts";
import { COARSE_STEP_MS, ceilTo, FINEST_STEP_MS, finestStep, floorTo, spansSince } from "../insight/steps.ts";
import { touches } from "./markers.ts";
import { ENOUGH_ATTEMPTS, judge } from "./verdict.ts";

export const WATCH_MS = 30 * MINUTE_MS;

const MOST_NEW_ERRORS = 10;

/** The stored buckets around a release. They change from before to after at `split`. */
interface Watch extends Span {
  split: number;
  spans: Span[];
  releases: ReleaseRow[];
}

interface Sides {
  groupId: number;
  before: Bucket[];
  after: Bucket[];
  end: number;
}

/** A stretch of whole minutes in fewer buckets. Not for after a release, where versions are dated to the minute. */
function coarsened(minutes: Span): Span[] {
  const [from, to] = [ceilTo(minutes.from, COARSE_STEP_MS), floorTo(minutes.to, COARSE_STEP_MS)];
  if (from >= to) return [minutes];
  return [
    { ...minutes, to: from },
    { step: COARSE_STEP_MS, from, to },
    { ...minutes, from: to },
  ];
}

async function watchOf(view: Queryable, { at }: ReleaseRow, now: number): Promise<Watch> {
  const finest = finestStep(at - WATCH_MS, now);
  const step = Math.max(finest, MINUTE_MS);
  const range = {
    step,
    from: Math.min(ceilTo(at - WATCH_MS, step), floorTo(at, step) - step),
    to: floorTo(at + WATCH_MS, step),
  };
  const releases = await readReleasesBetween(view, range.from, range.to);
  if (finest > FINEST_STEP_MS) return { ...range, split: at, spans: [range], releases };
  // Whole minutes, but for those that a release cuts.
  const spans: Span[] = [];
  let from = range.from;
  for (const minute of new Set(releases.map((release) => floorTo(release.at, step)))) {
    const minutes = { step, from, to: minute };
    spans.push(...(minute <= at ? coarsened(minutes) : [minutes]), { step: finest, from: minute, to: minute + step });
    from = minute + step;
  }
  return { ...range, split: at, spans: [...spans, { step, from, to: range.to }], releases };
}

/** A side stops at the nearest other release that leaves it enough attempts, so that each answers for its own. */
function sidesOf(group: StoredGroup, buckets: readonly Bucket[], { from, split, to, releases }: Watch): Sides {
  const others = releases.filter((release) => touches(release, group.topicName)).map(({ at }) => at);
  const enough = (start: number, stop: number): boolean =>
    buckets.reduce((sum, one) => (one.at >= start && one.at < stop ? sum + attemptsOf(one) : sum), 0) >=
    ENOUGH_ATTEMPTS;
  const start = others.findLast((at) => at < split && enough(at, split)) ?? from;
  const end = others.find((at) => at > split && enough(split, at)) ?? to;
  return {
    groupId: group.id,
    before: buckets.filter(({ at }) => at >= start && at < split),
    after: buckets.filter(({ at }) => at >= split && at < end),
    end,
  };
}

function presentSide(tally: Tally, backlog: number): ReleaseSide {
  return {
    attempts: attemptsOf(tally),
    failed: tally.failed,
    failureRate: failureRate(tally),
    retryRate: shareOf(tally.retries, tally) ?? 0,
    backlog: Math.max(backlog, 0),
    p99Ms: percentileMs(tally, 0.99),
  };
}

/** The findings alone, which cost a fraction of the comparisons. */
export async function judgeGroups(
  view: Queryable,
  release: ReleaseRow,
  groups: readonly StoredGroup[],
  now: number,
): Promise<GroupFinding[]> {
  const watch = await watchOf(view, release, now);
  const buckets = byGroup(
    await readBuckets(
      view,
      groups.map(({ id }) => id),
      watch.spans,
      false,
    ),
  );
  return groups.map((group) => {
    const { before, after } = sidesOf(group, buckets.get(group.id) ?? [], watch);
    return { groupId: group.id, finding: judge(sumOf(before), sumOf(after)) };
  });
}

export async function compareGroups(
  view: Queryable,
  release: ReleaseRow,
  groups: readonly StoredGroup[],
  now: number,
): Promise<GroupComparison[]> {
  const watch = await watchOf(view, release, now);
  const ids = groups.map(({ id }) => id);
  const sinceRelease = { ...watch, from: floorTo(release.at, watch.step) };
  const [allBuckets, lastBacklogs, newErrors] = await Promise.all([
    readBuckets(view, ids, watch.spans, true),
    readBacklogs(view, ids, spansSince(watch.to, watch.step)),
    readTopErrors(view, ids, sinceRelease, MOST_NEW_ERRORS, release.at),
  ]);
  const causeOf = await causesOf(view, newErrors, SHORT_SAMPLE);
  const [bucketsOf, newErrorsOf] = [byGroup(allBuckets), byGroup(newErrors)];
  return groups.map((group) => {
    const buckets = bucketsOf.get(group.id) ?? [];
    const sides = sidesOf(group, buckets, watch);
    const [before, after] = [sumOf(sides.before), sumOf(sides.after)];
    const backlog = (lastBacklogs.get(group.id) ?? 0) - sumBetween(buckets, sides.end, watch.to).growth;
    const comparison = {
      before: presentSide(before, backlog - after.growth),
      after: presentSide(after, backlog),
      newErrors: (newErrorsOf.get(group.id) ?? [])
        .filter(({ firstSeenAt }) => firstSeenAt < sides.end)
        .map((error) => ({ ...causeOf(error), failures: error.failures, firstSeenAt: isoTime(error.firstSeenAt) })),
      versions: versionFigures(after),
    };
    return { groupId: group.id, finding: judge(before, after), comparison };
  });
}
