import { MINUTE_MS } from "../../contract/limits.ts";
import { chunked } from "../../contract/lists.ts";
import type { Reason } from "../../contract/look/reasons.ts";
import type { Release, ReleaseGroup, ReleaseSummary, Verdict } from "../../contract/look/releases.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import {
  type Comparison,
  type Finding,
  type GroupFinding,
  readComparisons,
  readFindings,
} from "../../db/insight/release-groups.ts";
import type { ReleaseRow } from "../../db/insight/releases.ts";
import { emptyTotals } from "../../db/insight/totals.ts";
import { readWatchedGroups } from "../../db/insight/watched-groups.ts";
import { type Actor, coversTopic } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { markerOf } from "../insight/markers.ts";
import { WATCH_MS } from "../judging/bounds.ts";
import { WORST_FIRST } from "../judging/symptom.ts";
import { sideOf } from "./compare.ts";
import { reasonSentence } from "./reason-sentence.ts";

/** Findings this old cannot vouch for a release that is still watched. */
const STALE_MS = MINUTE_MS;
const GROUPS_AT_ONCE = 200;

const NO_WORK = sideOf(emptyTotals(), 0);
const IDLE: Comparison = { before: NO_WORK, after: NO_WORK, newErrors: [], versions: [] };

function verdictOf(finding: Finding): Verdict {
  return finding === "doubtful" ? "unknown" : finding;
}

/** Version 0.1 judged only failures, and stored no reasons. An idle group has no stored row at all. */
function impliedReasons(at: number, finding: Finding, { before, after }: Comparison): Omit<Reason, "text">[] {
  const common = {
    since: isoTime(at),
    until: null,
    error: null,
    verdict: finding === "regressed" ? finding : "unknown",
  } as const;
  if (finding === "healthy") return [];
  if (finding === "unknown") return [{ ...common, kind: "few_attempts", count: after.attempts }];
  return [
    {
      ...common,
      kind: before.attempts > 0 ? "failures" : "no_baseline",
      rate: after.failureRate,
      rateBefore: before.failureRate,
    },
  ];
}

export function reasonsOf(at: number, finding: Finding, comparison: Comparison): Reason[] {
  const reasons = comparison.reasons ?? impliedReasons(at, finding, comparison);
  return reasons.map((reason) => ({ ...reason, text: reasonSentence(reason) }));
}

export function summarize(
  actor: Actor,
  release: ReleaseRow,
  all: readonly GroupFinding[],
  now: number,
): ReleaseSummary {
  const findings = all.filter(({ topic }) => coversTopic(actor, topic));
  const worst = WORST_FIRST.find((finding) => findings.some((group) => group.finding === finding)) ?? "unknown";
  const isStale = !release.settled && now - (release.judgedAt ?? 0) > STALE_MS;
  return {
    ...markerOf(release),
    topics: release.topics?.filter((topic) => coversTopic(actor, topic)) ?? null,
    groupNames: release.groups,
    by: release.markedBy,
    markedAt: isoTimeOrNull(release.markedAt),
    verdict: isStale && worst === "healthy" ? "unknown" : verdictOf(worst),
    settled: release.settled,
    watchedUntil: isoTime(release.at + WATCH_MS),
    regressed: findings.filter(({ finding }) => finding === "regressed").map(({ topic, group }) => ({ topic, group })),
  };
}

/** While a release is watched, it also lists the groups that have had nothing to do. */
async function readIdleGroups(
  { db }: Ground,
  release: ReleaseRow,
  judged: readonly GroupFinding[],
): Promise<GroupFinding[]> {
  const ids = new Set(judged.map(({ groupId }) => groupId));
  const groups = release.settled ? [] : await readWatchedGroups(db, release);
  return groups
    .filter(({ id }) => !ids.has(id))
    .map(({ id, topicName, name }) => ({
      releaseId: release.id,
      groupId: id,
      topic: topicName,
      group: name,
      deleted: false,
      finding: "unknown",
    }));
}

export async function presentRelease(
  ground: Ground,
  actor: Actor,
  release: ReleaseRow,
  limit?: number,
): Promise<Release> {
  const stored = await readFindings(ground.db, [release.id]);
  const all = [...stored, ...(await readIdleGroups(ground, release, stored))]
    .filter(({ topic }) => coversTopic(actor, topic))
    .sort((a, b) => WORST_FIRST.indexOf(a.finding) - WORST_FIRST.indexOf(b.finding));
  const groups: ReleaseGroup[] = [];
  for (const some of chunked(all.slice(0, limit), GROUPS_AT_ONCE)) {
    const rows = await readComparisons(
      ground.db,
      release.id,
      some.map(({ groupId }) => groupId),
    );
    const rowOf = new Map(rows.map((row) => [row.groupId, row]));
    for (const one of some) {
      const { finding, comparison } = rowOf.get(one.groupId) ?? { ...one, comparison: IDLE };
      // Another look may have come between the two reads, and the verdict must agree with its groups.
      one.finding = finding;
      const { topic, group, deleted } = one;
      const reasons = reasonsOf(release.at, finding, comparison);
      groups.push({
        topic,
        group,
        verdict: verdictOf(finding),
        deleted,
        endedAt: null,
        risenErrors: [],
        ...comparison,
        reasons,
      });
    }
  }
  return { ...summarize(actor, release, all, ground.clock.now()), groups, moreGroups: all.length - groups.length };
}
