import { MINUTE_MS } from "../../contract/limits.ts";
import type { Attention } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import {
  type ErrorRow,
  errorKey,
  readDeadliestErrors,
  readExampleIds,
  readTopErrors,
} from "../../db/insight/errors.ts";
import type { Queryable } from "../../db/session.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import { byGroup } from "../insight/rates.ts";
import { LIVE_MS } from "../insight/series.ts";
import { markerOf } from "../releases/markers.ts";
import { type Failing, findFailing } from "./failing.ts";
import { figuresOf, recentSpan, type Vitals } from "./vitals.ts";

const MOST_ITEMS = 100;
const CRITICAL_RATE = 0.1;
const LONG_WAIT_MS = MINUTE_MS;
const CRITICAL_WAIT_MS = 15 * MINUTE_MS;
const KIND_ORDER: readonly Attention["kind"][] = ["failing", "no_consumer", "falling_behind", "dead_letters", "paused"];

/** An item whose error is still to be looked up. A larger `size` comes first among its kind. */
interface Draft {
  item: Attention;
  size: number;
  error?: ErrorRow;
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

function failingItem({ vitals, since, rate, rateBefore, release, version }: Failing): Attention {
  return {
    kind: "failing",
    ...about(vitals, since, rate >= CRITICAL_RATE),
    failureRate: rate,
    failureRateBefore: rateBefore,
    release: release ? markerOf(release) : null,
    version,
    error: null,
    dead: vitals.counts.dead,
  };
}

function waitingItem(vitals: Vitals, now: number): Attention | undefined {
  const { oldestPendingMs, consumers, group, counts } = vitals;
  const { pending } = counts;
  if (pending === 0 || group.backfill) return undefined;
  const facts = (critical: boolean): ReturnType<typeof about> & { pending: number } => ({
    ...about(vitals, now - oldestPendingMs, critical),
    pending,
  });
  if (group.settings.paused) return { kind: "paused", ...facts(false) };
  const critical = oldestPendingMs > CRITICAL_WAIT_MS;
  if (consumers === 0 && oldestPendingMs > LIVE_MS) return { kind: "no_consumer", ...facts(critical) };
  if (oldestPendingMs <= LONG_WAIT_MS) return undefined;
  const { drainMs } = figuresOf([vitals], now);
  return { kind: "falling_behind", ...facts(critical && drainMs === null), oldestPendingMs, drainMs };
}

async function failingDrafts(db: Queryable, failing: readonly Failing[], now: number): Promise<Draft[]> {
  if (failing.length === 0) return [];
  const ids = failing.map(({ vitals }) => vitals.group.id);
  const errors = byGroup(await readTopErrors(db, ids, recentSpan(now), 1));
  return failing.map((one) => ({
    item: failingItem(one),
    size: one.rate,
    error: errors.get(one.vitals.group.id)?.[0],
  }));
}

async function deadLetterDrafts(db: Queryable, all: readonly Vitals[]): Promise<Draft[]> {
  const ids = all.filter(({ counts }) => counts.dead > 0).map(({ group }) => group.id);
  const errors = byGroup(ids.length > 0 ? await readDeadliestErrors(db, ids) : []);
  return all.flatMap((vitals) =>
    (errors.get(vitals.group.id) ?? []).map((error) => ({
      item: { kind: "dead_letters", ...about(vitals, error.firstSeenAt, false), dead: error.allDead, error: null },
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
  return drafts.map(({ item, error }) => {
    if (!error || !("error" in item)) return item;
    return { ...item, error: { ...causeOf(error), messageId: examples.get(errorKey(error))?.toString() ?? null } };
  });
}

export async function findAttention(
  db: Queryable,
  all: readonly Vitals[],
  now: number,
): Promise<{ attention: Attention[]; moreAttention: number }> {
  const failing = await findFailing(db, all, now);
  const told = new Set(failing.map(({ vitals }) => vitals));
  const found = await Promise.all([
    failingDrafts(db, failing, now),
    deadLetterDrafts(
      db,
      all.filter((vitals) => !told.has(vitals)),
    ),
  ]);
  const waiting = all.flatMap((vitals) => {
    const item = waitingItem(vitals, now);
    return item ? [{ item, size: vitals.oldestPendingMs }] : [];
  });
  const drafts = [...found.flat(), ...waiting].sort(mostUrgentFirst);
  return {
    attention: await withErrors(db, drafts.slice(0, MOST_ITEMS)),
    moreAttention: Math.max(drafts.length - MOST_ITEMS, 0),
  };
}
