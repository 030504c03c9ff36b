import { checkUnchanged } from "../../contract/expected-rules.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { groupedBy } from "../../contract/lists.ts";
import type { ErrorGroup, ErrorNote, ErrorNoteChange } from "../../contract/look/errors.ts";
import type { Range } from "../../contract/routes/range.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { lockNote, type NoteRow, readNotes, writeNote } from "../../db/causes/error-notes.ts";
import { type PagedErrorRow, rankCauses, readCauseRows, readErrorTrends } from "../../db/causes/error-pages.ts";
import type { Queryable } from "../../db/session.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import type { Ground } from "../ground/ground.ts";
import { readCursor, writeCursor } from "../insight/cursor.ts";
import { catchUp } from "../insight/fold.ts";
import { type About, readableScope, type Scope } from "../insight/scope.ts";
import { elapsedShare, type Grid, gridOf, rangeOf } from "../insight/steps.ts";
import type { PageRequest } from "../search/scan/scan.ts";
import { causesOf } from "./causes.ts";

const TREND_STEPS = 30;
const COUNTED_STEPS = 400;

export interface ErrorQuery extends About, Range, PageRequest {
  fingerprint?: string;
  dead?: boolean;
  withDeaths?: boolean;
  sort: "dead" | "failures";
}

export interface ErrorPage {
  errors: ErrorGroup[];
  total: number;
  nextCursor: string | null;
  trendFrom: string;
  trendStepMs: number;
}

/** One cause in one topic: a row for each group that has it. */
type Rows = [PagedErrorRow, ...PagedErrorRow[]];

function presentNote(row: NoteRow | undefined): ErrorNote {
  return {
    note: row?.note ?? null,
    status: row?.status ?? "open",
    notedBy: row?.notedBy ?? null,
    notedAt: isoTimeOrNull(row?.notedAt),
  };
}

function causeKey({ topicId, fingerprint }: { topicId: number; fingerprint: string }): string {
  return `${topicId}:${fingerprint}`;
}

function inRangeOf(rows: Rows): ErrorGroup["inRange"] {
  if (rows[0].firstAt === null) return null;
  return {
    died: rows.some(({ died }) => died === null) ? null : rows.reduce((total, { died }) => total + (died ?? 0), 0),
    firstSeenAt: isoTime(Math.min(...rows.flatMap(({ firstAt }) => firstAt ?? []))),
    lastSeenAt: isoTime(Math.max(...rows.flatMap(({ lastAt }) => lastAt ?? []))),
  };
}

async function present(
  view: Queryable,
  scope: Scope,
  causes: readonly Rows[],
  grid: Grid,
  now: number,
): Promise<ErrorGroup[]> {
  const firsts = causes.map(([first]) => first);
  const fingerprints = [...new Set(firsts.map(({ fingerprint }) => fingerprint))];
  const [causeOf, trends, notes] = await Promise.all([
    causesOf(view, firsts),
    readErrorTrends(view, scope.groupIds, fingerprints, grid, grid.stepMs),
    readNotes(view, scope.topicIds, fingerprints),
  ]);
  const [trendOf, noteOf] = [groupedBy(trends, causeKey), groupedBy(notes, causeKey)];
  return causes.map((rows) => {
    const [first] = rows;
    const key = causeKey(first);
    const trend = new Array<number>(grid.length).fill(0);
    for (const { place, failures } of trendOf.get(key) ?? []) trend[place] = failures;
    return {
      ...causeOf(first),
      topic: scope.topics.get(first.topicId)?.name ?? "",
      failures: rows.reduce((total, row) => total + row.failures, 0),
      dead: rows.reduce((total, row) => total + row.dead, 0),
      firstSeenAt: isoTime(Math.min(...rows.map((row) => row.firstSeenAt))),
      lastSeenAt: isoTime(Math.max(...rows.map((row) => row.lastSeenAt))),
      inRange: inRangeOf(rows),
      trend,
      trendLastElapsed: elapsedShare(grid.to - grid.stepMs, grid.stepMs, now),
      groups: rows.map(({ groupId, failures, dead }) => ({
        group: scope.groups.get(groupId)?.name ?? "",
        failures,
        dead,
      })),
      ...presentNote(noteOf.get(key)?.[0]),
    };
  });
}

/** With a range, only causes that occurred in it. */
export async function listErrors(ground: Ground, actor: Actor, query: ErrorQuery): Promise<ErrorPage> {
  const scope = await readableScope(ground, actor, query);
  const now = ground.clock.now();
  const ranged = (query.from ?? query.to ?? query.lastMs) !== undefined;
  const { from, to } = rangeOf(query, now, ranged ? 30 * DAY_MS : DAY_MS);
  const span = ranged ? gridOf(from, to, now, COUNTED_STEPS) : null;
  const grid = gridOf(from, to, now, TREND_STEPS);
  const { offset } = query.cursor === undefined ? { offset: 0 } : readCursor(query.cursor, "offset");
  await catchUp(ground);
  return ground.db.snapshot(async (view) => {
    const { fingerprint, dead = false, withDeaths = false, sort } = query;
    const page = { span, fingerprint, onlyDead: dead, withDeaths, sort, offset, limit: query.limit + 1 };
    const ranked = await rankCauses(view, scope.groupIds, page);
    const shown = ranked.slice(0, query.limit);
    const fingerprints = shown.map((cause) => cause.fingerprint);
    const rows = groupedBy(await readCauseRows(view, scope.groupIds, page, fingerprints), causeKey);
    const causes = shown.map((cause) => rows.get(causeKey(cause)) as Rows);
    return {
      errors: await present(view, scope, causes, grid, now),
      total: ranked[0]?.total ?? 0,
      nextCursor: ranked.length > query.limit ? writeCursor(offset + query.limit) : null,
      trendFrom: isoTime(grid.from),
      trendStepMs: grid.stepMs,
    };
  });
}

export async function putErrorNote(
  ground: Ground,
  actor: Actor,
  { topic, fingerprint }: { topic: string; fingerprint: string },
  { expected, ...change }: ErrorNoteChange,
): Promise<ErrorNote> {
  authorize(actor, "operate", topic);
  const { id: topicId } = await requireTopic(ground, topic);
  const fields = {
    note: change.note === "" ? null : change.note,
    status: change.status === null ? "open" : change.status,
  } as const;
  return ground.db.transaction(async (tx) => {
    const noted = { topicId, fingerprint, notedBy: actor.name, notedAt: ground.clock.now() };
    if (expected) checkUnchanged(presentNote(await lockNote(tx, noted)), { ...fields, expected });
    const row = await writeNote(tx, { ...noted, ...fields });
    audit(ground, tx, actor, { action: "error.note", topic, target: fingerprint, detail: change });
    return presentNote(row);
  });
}
