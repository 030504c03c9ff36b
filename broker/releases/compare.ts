import { byGroup, groupedBy } from "../../contract/lists.ts";
import type { Cause } from "../../contract/look/errors.ts";
import type { Reason } from "../../contract/look/reasons.ts";
import type { ReleaseSide } from "../../contract/look/releases.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type ErrorRow, readTopErrors } from "../../db/insight/errors.ts";
import type { Comparison } from "../../db/insight/release-groups.ts";
import { sumOf, type Totals } from "../../db/insight/totals.ts";
import type { Queryable } from "../../db/session.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import { attemptsOf, failureRate, percentileMs, shareOf, versionFigures } from "../insight/rates.ts";
import { floorTo } from "../insight/steps.ts";
import { spanBefore, WATCH_MS } from "../judging/bounds.ts";
import { between, type History, levelsAt } from "../judging/history.ts";
import { type CauseShares, causeSharesOf, risenCauses } from "../judging/risen-causes.ts";
import { findingOf, type Symptom } from "../judging/symptom.ts";
import type { Baselines, Watch, WatchInput } from "../judging/watch.ts";

const MOST_NEW_ERRORS = 10;

/** The figures of the time before a release. They are stored with the baselines. */
export interface Before {
  side: ReleaseSide;
  shares: CauseShares;
}

export interface JudgedGroup {
  groupId: number;
  input: WatchInput;
  watch: Watch;
  before: Before;
}

export function sideOf(totals: Totals, backlog: number): ReleaseSide {
  return {
    attempts: attemptsOf(totals),
    failed: totals.failed,
    failureRate: failureRate(totals),
    retryRate: shareOf(totals.retries, totals) ?? 0,
    backlog,
    p99Ms: percentileMs(totals.durations, 0.99),
  };
}

export function beforeOf(history: History, { from, to }: Baselines): Before {
  const totals = sumOf(between(history.buckets, from, to));
  return { side: sideOf(totals, levelsAt(history, to).backlog), shares: causeSharesOf([totals]) };
}

/** Causes first seen after the baseline. They stop counting at the group's next release. */
async function readNewErrors(
  db: Queryable,
  groups: readonly JudgedGroup[],
  at: number,
  now: number,
): Promise<ErrorRow[]> {
  const { step } = spanBefore(at, now);
  const rangeOf = ({ input }: JudgedGroup): [from: number, to: number] => [
    input.baselines.to,
    Math.min(input.others.find((next) => next.at > at)?.at ?? Number.POSITIVE_INFINITY, at + WATCH_MS),
  ];
  const found = await Promise.all(
    [...groupedBy(groups, (group) => rangeOf(group).join()).values()].map(async (some) => {
      const [from, to] = rangeOf(some[0] as JudgedGroup);
      const ids = some.map(({ groupId }) => groupId);
      const rows = await readTopErrors(db, ids, { step, from: floorTo(from, step), to }, MOST_NEW_ERRORS, from);
      return rows.filter(({ firstSeenAt }) => firstSeenAt < to);
    }),
  );
  return found.flat();
}

function reasonOf(
  { finding, since, until, fingerprint, ...figures }: Symptom,
  causeOf: (fingerprint: string) => Cause,
): Omit<Reason, "text"> {
  return {
    ...figures,
    verdict: finding === "regressed" ? finding : "unknown",
    since: isoTime(since),
    until: isoTimeOrNull(until),
    error: fingerprint === undefined ? null : causeOf(fingerprint),
  };
}

/** What the API shows of each group, in the same order. */
export async function compareGroups(
  db: Queryable,
  groups: readonly JudgedGroup[],
  at: number,
  now: number,
): Promise<Comparison[]> {
  const summed = groups.map((group) => {
    const { input, watch, before } = group;
    const after = sumOf(between(input.history.buckets, at, watch.judgedTo));
    const isShown = after.failed > 0 && findingOf(watch.symptoms) !== "healthy";
    return { ...group, after, risen: isShown ? risenCauses(before.shares, causeSharesOf([after])) : [] };
  });
  const newErrors = await readNewErrors(
    db,
    summed.filter(({ after }) => after.failed > 0),
    at,
    now,
  );
  const named = summed.flatMap(({ groupId, risen, watch }) =>
    [...risen, ...watch.symptoms].flatMap(({ fingerprint }) =>
      fingerprint === undefined ? [] : [{ groupId, fingerprint }],
    ),
  );
  const [causeOf, newErrorsOf] = [await causesOf(db, [...newErrors, ...named], SHORT_SAMPLE), byGroup(newErrors)];
  return summed.map(({ groupId, input, watch, before, after, risen }) => {
    const ownCause = (fingerprint: string): Cause => causeOf({ groupId, fingerprint });
    return {
      reasons: watch.symptoms.map((symptom) => reasonOf(symptom, ownCause)),
      endedAt: input.others.some((next) => next.at === watch.judgedTo && next.at > at) ? isoTime(watch.judgedTo) : null,
      before: before.side,
      after: sideOf(after, levelsAt(input.history, watch.judgedTo).backlog),
      newErrors: (newErrorsOf.get(groupId) ?? []).map((error) => ({
        ...causeOf(error),
        failures: error.failures,
        firstSeenAt: isoTime(error.firstSeenAt),
      })),
      risenErrors: risen.map((cause) => ({ ...cause, ...ownCause(cause.fingerprint) })),
      versions: versionFigures(after),
    };
  });
}
