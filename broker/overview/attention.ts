import { MINUTE_MS } from "../../contract/limits.ts";
import { byGroup } from "../../contract/lists.ts";
import type { Attention } from "../../contract/look/figures.ts";
import type { ReasonKind } from "../../contract/look/reason-texts.ts";
import { isoTime } from "../../contract/values.ts";
import {
  type ErrorRef,
  errorKey,
  readArchivedExampleId,
  readDeadliestErrors,
  readExampleIds,
  readTopErrors,
} from "../../db/insight/errors.ts";
import { type GroupChoice, isHeld } from "../../db/insight/watched-groups.ts";
import type { Queryable } from "../../db/session.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import { type BlamedEpisode, readBlamedEpisodes } from "../episodes/list.ts";
import { markerOf } from "../insight/markers.ts";
import { LIVE_MS } from "../insight/series.ts";
import { type Regression, readCurrentRegressions } from "../releases/regressions.ts";
import { drainMsOf, figuresOf } from "./figures.ts";
import { recentSpan, type Vitals } from "./vitals.ts";

const MOST_ITEMS = 100;
const CRITICAL_RATE = 0.1;
const LONG_WAIT_MS = MINUTE_MS;
const CRITICAL_WAIT_MS = 15 * MINUTE_MS;
const KIND_ORDER: readonly Attention["kind"][] = [
  "failing",
  "regressed",
  "no_consumer",
  "falling_behind",
  "dead_letters",
  "paused",
];

/** The reasons of a release that an item of each kind tells already. */
const TOLD_BY: Partial<Record<Attention["kind"], readonly ReasonKind[]>> = {
  failing: ["failures", "cause", "lost_leases", "held", "exhausted", "rejected"],
  no_consumer: ["no_consumer", "stalled"],
  falling_behind: ["falling_behind"],
};

/** An item whose error is still to be looked up. A larger `size` comes first among its kind. */
interface Draft {
  item: Attention;
  size: number;
  error?: ErrorRef;
}

function about(
  { group }: Vitals,
  since: number,
  critical: boolean,
): Pick<Attention, "topic" | "group" | "severity" | "since"> {
  return {
    topic: group.topicName,
    group: group.name,
    severity: critical ? "critical" : "warning",
    since: isoTime(since),
  };
}

function failingDraft(vitals: Vitals, { row, episode, release }: BlamedEpisode, held: boolean): Draft {
  const { startedAt, rate, rateBefore, version, causes } = episode;
  const item: Attention = {
    kind: "failing",
    ...about(vitals, startedAt, held || rate >= CRITICAL_RATE),
    held,
    episodeId: String(row.id),
    failureRate: rate,
    failureRateBefore: rateBefore,
    release: release ? markerOf(release) : null,
    version,
    error: null,
    dead: vitals.counts.dead,
  };
  return { item, size: rate, error: causes[0] && { groupId: row.groupId, fingerprint: causes[0].fingerprint } };
}

/** A hold may come before enough attempts have failed to open an episode. */
function heldDraft(vitals: Vitals, now: number, error: ErrorRef | undefined): Draft {
  const since = vitals.group.breakerOpenedAt ?? now - vitals.oldestPendingMs;
  const facts = {
    failureRate: figuresOf([vitals], now).failureRate,
    failureRateBefore: null,
    dead: vitals.counts.dead,
  };
  const unknown = { episodeId: null, release: null, version: null, error: null };
  return { item: { kind: "failing", ...about(vitals, since, true), held: true, ...facts, ...unknown }, size: 1, error };
}

function regressedDrafts(vitals: Vitals, { release, reasons: all }: Regression, others: readonly Draft[]): Draft[] {
  const reasons = all.filter(({ kind }) => !others.some(({ item }) => TOLD_BY[item.kind]?.includes(kind)));
  if (reasons.length === 0) return [];
  const since = Math.min(...reasons.map((reason) => Date.parse(reason.since)));
  return [{ item: { kind: "regressed", ...about(vitals, since, true), release, reasons }, size: since }];
}

function waitingItem(vitals: Vitals, now: number): Attention | undefined {
  const { oldestPendingMs, consumers, group, counts } = vitals;
  const { pending } = counts;
  if (pending === 0 || group.backfilling || isHeld(group, now)) return undefined;
  const facts = (critical: boolean): ReturnType<typeof about> & { pending: number } => ({
    ...about(vitals, now - oldestPendingMs, critical),
    pending,
  });
  if (group.paused) return { kind: "paused", ...facts(false) };
  const critical = oldestPendingMs > CRITICAL_WAIT_MS;
  if (consumers === 0 && oldestPendingMs > LIVE_MS) return { kind: "no_consumer", ...facts(critical) };
  if (oldestPendingMs <= LONG_WAIT_MS) return undefined;
  const drainMs = drainMsOf(vitals, now);
  return { kind: "falling_behind", ...facts(critical && drainMs === null), oldestPendingMs, drainMs };
}

async function deadLetterDrafts(db: Queryable, all: readonly Vitals[]): Promise<Draft[]> {
  const ids = all.filter(({ counts }) => counts.dead > 0).map(({ group }) => group.id);
  const errors = byGroup(ids.length > 0 ? await readDeadliestErrors(db, ids) : []);
  return all.flatMap((vitals) =>
    (errors.get(vitals.group.id) ?? []).map((error) => ({
      item: {
        kind: "dead_letters",
        ...about(vitals, error.diedAt ?? error.lastSeenAt, false),
        dead: error.allDead,
        error: null,
      },
      size: error.allDead,
      error,
    })),
  );
}

function mostUrgentFirst({ item: a, size: sizeA }: Draft, { item: b, size: sizeB }: Draft): number {
  const rank = (item: Attention): number =>
    KIND_ORDER.indexOf(item.kind) - (item.severity === "critical" ? KIND_ORDER.length : 0);
  return rank(a) - rank(b) || sizeB - sizeA;
}

async function withErrors(db: Queryable, drafts: readonly Draft[]): Promise<Attention[]> {
  const errors = drafts.flatMap(({ error }) => error ?? []);
  const [causeOf, examples] = await Promise.all([causesOf(db, errors, SHORT_SAMPLE), readExampleIds(db, errors)]);
  for (const error of errors.filter((one) => causeOf(one).forwarded && !examples.get(errorKey(one))))
    examples.set(errorKey(error), await readArchivedExampleId(db, error));
  return drafts.map(({ item, error }) => {
    if (!error || !("error" in item)) return item;
    return { ...item, error: { ...causeOf(error), messageId: examples.get(errorKey(error))?.toString() ?? null } };
  });
}

export async function findAttention(
  db: Queryable,
  choice: GroupChoice,
  all: readonly Vitals[],
  now: number,
): Promise<{ attention: Attention[]; moreAttention: number }> {
  const heldIds = all.filter(({ group }) => isHeld(group, now)).map(({ group }) => group.id);
  const [episodes, regressions, heldErrors] = await Promise.all([
    readBlamedEpisodes(db, { ...choice, open: true }, all.length),
    readCurrentRegressions(db, now),
    heldIds.length > 0 ? readTopErrors(db, heldIds, recentSpan(now), 1) : [],
  ]);
  const [episodeOf, errorsOf] = [
    byGroup(episodes.map((one) => ({ ...one, groupId: one.row.groupId }))),
    byGroup(heldErrors),
  ];
  const ofWork = all.flatMap((vitals) => {
    const { id } = vitals.group;
    const [episode, held, regression] = [episodeOf.get(id)?.[0], isHeld(vitals.group, now), regressions.get(id)];
    const waiting = waitingItem(vitals, now);
    const own: Draft[] = waiting ? [{ item: waiting, size: vitals.oldestPendingMs }] : [];
    if (episode) own.push(failingDraft(vitals, episode, held));
    else if (held) own.push(heldDraft(vitals, now, errorsOf.get(id)?.[0]));
    return regression ? [...own, ...regressedDrafts(vitals, regression, own)] : own;
  });
  const notFailing = all.filter(({ group }) => !episodeOf.has(group.id) && !isHeld(group, now));
  const drafts = [...ofWork, ...(await deadLetterDrafts(db, notFailing))].sort(mostUrgentFirst);
  return {
    attention: await withErrors(db, drafts.slice(0, MOST_ITEMS)),
    moreAttention: Math.max(drafts.length - MOST_ITEMS, 0),
  };
}
