import { sumBy } from "../../contract/lists.ts";
import { readDeathsAtEnds } from "../../db/amqp/deaths.ts";
import type { Database } from "../../db/database.ts";
import { readLastPulls } from "../../db/insight/consumers.ts";
import { errorKey } from "../../db/insight/errors.ts";
import {
  type GroupComparison,
  readComparisons,
  readWatchStates,
  type WatchState,
} from "../../db/insight/release-groups.ts";
import type { ReleaseRow } from "../../db/insight/releases.ts";
import { isHeld, type WatchedGroup } from "../../db/insight/watched-groups.ts";
import type { DeathRecord } from "../../domain/message.ts";
import { causesOf } from "../causes/causes.ts";
import { FINEST_STEP_MS } from "../insight/steps.ts";
import { spanBefore } from "../judging/bounds.ts";
import { between, historyOf } from "../judging/history.ts";
import { causesIn } from "../judging/measures.ts";
import { findingOf } from "../judging/symptom.ts";
import {
  type Baselines,
  baselinesOf,
  FOLDED_MS,
  type Neighbour,
  type Watch,
  type WatchInput,
  watchGroup,
} from "../judging/watch.ts";
import { type Before, beforeOf, compareGroups, type JudgedGroup } from "./compare.ts";
import { readHistories, readYesterday } from "./read-histories.ts";

const MOST_TITLES = 12;

/** One look at a release. */
export interface Judging {
  release: ReleaseRow;
  now: number;
  othersOf(group: WatchedGroup): Neighbour[];
}

export interface JudgedGroups {
  rows: (Omit<GroupComparison, "deleted"> & WatchState)[];
  /** How many buckets were read. */
  cost: number;
  /** Whether any of the groups is still watched. */
  watching: boolean;
}

interface Known {
  group: WatchedGroup;
  watch: Watch | undefined;
  baselines: (Baselines & { before: Before }) | undefined;
}

function knownOf({ judgedAt, at }: ReleaseRow, group: WatchedGroup, state: WatchState | undefined): Known {
  const unseen = { symptoms: [], regressedAt: null, excusedUntil: 0, judgedTo: judgedAt ?? at, over: false };
  const watch = state?.watch ? (JSON.parse(state.watch) as Watch) : unseen;
  if (judgedAt !== null)
    return { group, watch, baselines: state?.baselines ? { to: at, ...JSON.parse(state.baselines) } : undefined };
  // It is judged from its start. If it was judged before, the markers around it have changed.
  const kept = state?.regressedAt == null ? { ...unseen, excusedUntil: watch.excusedUntil } : watch;
  return { group, watch: state && { ...kept, judgedTo: at, over: false }, baselines: undefined };
}

/** Reads the titles that tell whether a new cause is an old one in other words. */
async function addTitles(db: Database, groups: readonly Omit<JudgedGroup, "watch">[]): Promise<void> {
  const refs = groups.flatMap(({ groupId, input: { history, release, baselines, now } }) => {
    const old = Object.keys(baselines.usual.causes);
    const present = causesIn(between(history.buckets, release.at, now + 1)).slice(0, MOST_TITLES);
    const added = present.map(([fingerprint]) => fingerprint).filter((fingerprint) => !old.includes(fingerprint));
    return old.length > 0 && added.length > 0
      ? [...old, ...added].map((fingerprint) => ({ groupId, fingerprint }))
      : [];
  });
  const [causeOf, known] = [await causesOf(db, refs, 0), new Set(refs.map(errorKey))];
  for (const { groupId, input } of groups) {
    input.facts.titleOf = (fingerprint) =>
      known.has(errorKey({ groupId, fingerprint })) ? causeOf({ groupId, fingerprint }).title : undefined;
  }
}

/** Those of the groups that hold forwarded dead letters. An expiry does not tell, since it may have been a delay. */
async function deadLetterQueuesAmong(db: Database, groupIds: readonly number[]): Promise<Set<number>> {
  const held = [...(await readDeathsAtEnds(db, groupIds))];
  const isDead = ({ reason }: DeathRecord): boolean => reason !== "expired" && reason !== "forwarded";
  return new Set(held.flatMap(([groupId, deaths]) => (deaths.some(isDead) ? groupId : [])));
}

/** After hours without a look, only coarse steps are left, which lose attempts. What was stored then is the better result. */
async function withoutBlurred(
  db: Database,
  release: ReleaseRow,
  now: number,
  rows: JudgedGroups["rows"],
): Promise<JudgedGroups["rows"]> {
  if (release.judgedAt === null || spanBefore(release.at, now).step === FINEST_STEP_MS) return rows;
  const stored = await readComparisons(
    db,
    release.id,
    rows.map(({ groupId }) => groupId),
  );
  const attempts = new Map(stored.map(({ groupId, comparison }) => [groupId, comparison.after.attempts]));
  return rows.filter(({ groupId, comparison }) => comparison.after.attempts > (attempts.get(groupId) ?? -1));
}

/** Judges some groups of a release from where the last look stopped. It writes nothing. */
export async function judgeGroups(
  db: Database,
  { release, now, othersOf }: Judging,
  groups: readonly WatchedGroup[],
): Promise<JudgedGroups> {
  const stored = await readWatchStates(
    db,
    release.id,
    groups.map(({ id }) => id),
  );
  const states = new Map(stored.map((state) => [state.groupId, state]));
  const open = groups.map((group) => knownOf(release, group, states.get(group.id))).filter(({ watch }) => !watch?.over);
  if (open.length === 0) return { rows: [], cost: 0, watching: false };
  const groupIds = open.map(({ group }) => group.id);
  const withoutBaseline = open.filter(({ baselines }) => !baselines).map(({ group }) => group.id);
  const judgedFrom = Math.min(...open.map(({ watch }) => watch?.judgedTo ?? release.at));
  const [histories, yesterday, lastPulls] = await db.snapshot((view) =>
    Promise.all([
      readHistories(view, { releasedAt: release.at, judgedFrom, now, groupIds, withoutBaseline }),
      readYesterday(view, withoutBaseline, release.at),
      readLastPulls(view, groupIds),
    ]),
  );
  const parking = await deadLetterQueuesAmong(
    db,
    groupIds.filter((id) => !lastPulls.has(id)),
  );
  const prepared = open.map(({ group, watch: known, baselines: kept }) => {
    const { id: groupId, createdAt, temporary } = group;
    const history = histories.get(groupId) ?? historyOf([], { due: 0, backlog: 0 });
    const paused = group.paused || group.backfilling;
    const hold = isHeld(group, now) ? { since: group.breakerOpenedAt, until: group.pausedUntil } : null;
    const facts = {
      createdAt,
      hold,
      temporary: temporary || parking.has(groupId),
      paused,
      lastPullAt: lastPulls.get(groupId) ?? null,
      titleOf: () => undefined,
    };
    const about = { release, others: othersOf(group), history, facts };
    const baselines = kept ?? baselinesOf(about, spanBefore(release.at, now), yesterday.get(groupId));
    const before = kept?.before ?? beforeOf(history, baselines);
    const input: WatchInput = { ...about, baselines, now };
    const isNew = !kept && now >= release.at + FOLDED_MS;
    return { group, groupId, input, known, before, baselines: isNew ? JSON.stringify({ ...baselines, before }) : null };
  });
  await addTitles(db, prepared);
  const judged = prepared.map((one) => ({ ...one, watch: watchGroup(one.input, one.known) }));
  const comparisons = await compareGroups(db, judged, release.at, now);
  const rows = judged.flatMap(({ group, groupId, watch, baselines }, index) =>
    comparisons.slice(index, index + 1).map((comparison) => ({
      releaseId: release.id,
      groupId,
      topic: group.topicName,
      group: group.name,
      finding: findingOf(watch.symptoms),
      comparison,
      regressedAt: watch.regressedAt,
      watch: JSON.stringify(watch),
      baselines,
    })),
  );
  const cost = sumBy([...histories.values()], ({ buckets }) => buckets.length);
  return {
    rows: await withoutBlurred(db, release, now, rows),
    cost,
    watching: judged.some(({ watch }) => !watch.over),
  };
}
