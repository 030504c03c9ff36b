import { MINUTE_MS } from "../../contract/limits.ts";
import type { NewRelease, Release, ReleaseSummary } from "../../contract/look/releases.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime } from "../../contract/values.ts";
import { readFindings } from "../../db/insight/release-groups.ts";
import {
  insertRelease,
  type ReleaseRow,
  readRelease,
  readReleasesBefore,
  readReleasesBetween,
  removeRelease,
  reopenReleases,
} from "../../db/insight/releases.ts";
import type { Queryable, Transaction } from "../../db/session.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import type { Ground } from "../ground/ground.ts";
import { readCursor, writeCursor } from "../insight/cursor.ts";
import { catchUp } from "../insight/fold.ts";
import { END_OF_TIME } from "../insight/steps.ts";
import { WATCH_MS } from "../judging/bounds.ts";
import { FOLDED_MS } from "../judging/watch.ts";
import { judgeRelease } from "./judge-release.ts";
import { presentRelease, summarize } from "./present.ts";
import { JUDGE_EVERY_MS } from "./tasks.ts";

/** Allows for a deploy script whose clock runs fast. */
const MOST_AHEAD_MS = 5 * MINUTE_MS;

interface Page {
  limit: number;
  cursor?: string;
}

function isVisible(actor: Actor, { topics }: ReleaseRow): boolean {
  return topics === null || topics.some((topic) => coversTopic(actor, topic));
}

async function requireRelease(db: Queryable, actor: Actor, id: string): Promise<ReleaseRow> {
  const release = await readRelease(db, Number(id));
  if (release && isVisible(actor, release)) return release;
  throw new Problem("not_found", `There is no release ${id}. Its marker may have been removed.`);
}

/** The release as it stands after a fresh look. If that fails, as on a database that takes no writes, the last look counts. */
async function judged(ground: Ground, release: ReleaseRow, onlyIfQuick = false): Promise<ReleaseRow> {
  // One that is quick to judge is due at time 0. For another, upkeep gets its turn first, so that the caller need not wait.
  if (release.settled || release.dueAt + JUDGE_EVERY_MS > ground.clock.now()) return release;
  await catchUp(ground);
  await judgeRelease(ground, release, onlyIfQuick).catch((err: unknown) =>
    ground.log.warn({ err, release: release.id }, "could not judge a release"),
  );
  return (await readRelease(ground.db, release.id)) ?? release;
}

function overlap(a: readonly string[] | null, b: readonly string[] | null): boolean {
  return a === null || b === null || a.some((name) => b.includes(name));
}

/** A marker that is added to the past or removed moves the start or the end of the watches around it. */
async function reopenAround(tx: Transaction, marker: ReleaseRow, keptUntil: number): Promise<void> {
  const around = (await readReleasesBetween(tx, marker.at - WATCH_MS, marker.at + WATCH_MS)).filter(
    ({ id, settled, topics, groups }) =>
      id !== marker.id && !settled && overlap(topics, marker.topics) && overlap(groups, marker.groups),
  );
  const idsOf = (isEarlier: boolean): number[] =>
    around.filter(({ at }) => at < marker.at === isEarlier).map(({ id }) => id);
  reopenReleases(tx, idsOf(true), keptUntil);
  reopenReleases(tx, idsOf(false), END_OF_TIME);
}

export async function markRelease(
  ground: Ground,
  actor: Actor,
  { name, at, topics, groups }: NewRelease,
): Promise<Release> {
  authorize(actor, "operate");
  for (const topic of topics ?? []) authorize(actor, "operate", topic);
  if (at != null && at > ground.clock.now() + MOST_AHEAD_MS) {
    throw new Problem(
      "invalid_request",
      `"at" is ${isoTime(at)}, which is in the future. Mark a release when it ships, or afterwards.`,
      { field: "at", rule: "past" },
    );
  }
  const covered = topics?.length ? topics : actor.topics;
  const release = await ground.db.transaction(async (tx) => {
    const now = ground.clock.now();
    const row = await insertRelease(tx, {
      name,
      at: at ?? now,
      topics: covered && [...new Set(covered)],
      groups: groups?.length ? [...new Set(groups)] : null,
      markedBy: actor.name,
      markedAt: now,
      settled: false,
      judgedAt: null,
      dueAt: 0,
      revision: 0,
    });
    if (row.at < now - FOLDED_MS) await reopenAround(tx, row, row.at);
    const detail = { id: String(row.id), topics: row.topics, ...(row.groups && { groups: row.groups }) };
    audit(ground, tx, actor, { action: "release.mark", target: name, detail });
    return row;
  });
  // A deploy script waits for this answer, and of a release that ships now there is nothing to say yet.
  return presentRelease(ground, actor, await judged(ground, release, at == null));
}

export async function getRelease(ground: Ground, actor: Actor, id: string, limit?: number): Promise<Release> {
  authorize(actor, "read");
  return presentRelease(ground, actor, await judged(ground, await requireRelease(ground.db, actor, id)), limit);
}

async function readVisible(ground: Ground, actor: Actor, { limit, cursor }: Page): Promise<ReleaseRow[]> {
  const visible: ReleaseRow[] = [];
  let position = cursor === undefined ? undefined : readCursor(cursor, "at", "id");
  do {
    const rows = await readReleasesBefore(ground.db, position, limit + 1);
    visible.push(...rows.filter((row) => isVisible(actor, row)));
    position = rows[limit];
  } while (position && visible.length <= limit);
  return visible;
}

export async function listReleases(
  ground: Ground,
  actor: Actor,
  page: Page,
): Promise<{ releases: ReleaseSummary[]; nextCursor: string | null }> {
  authorize(actor, "read");
  const rows = await readVisible(ground, actor, page);
  const releases: ReleaseSummary[] = [];
  // Oldest first, since a release is judged with the findings of those before it.
  for (const row of rows.slice(0, page.limit).reverse()) {
    const release = await judged(ground, row);
    releases.unshift(summarize(actor, release, await readFindings(ground.db, [row.id]), ground.clock.now()));
  }
  const last = rows.length > page.limit ? rows[page.limit - 1] : undefined;
  return { releases, nextCursor: last ? writeCursor(last.at, last.id) : null };
}

export async function deleteRelease(ground: Ground, actor: Actor, id: string): Promise<void> {
  authorize(actor, "operate");
  const release = await requireRelease(ground.db, actor, id);
  if (actor.topics !== null && !release.topics?.every((topic) => coversTopic(actor, topic))) {
    throw new Problem(
      "forbidden",
      "This release also covers topics that your access does not. Ask an admin to remove it.",
      { reason: "release_too_wide" },
    );
  }
  await ground.db.transaction(async (tx) => {
    if (!(await removeRelease(tx, release.id))) return;
    await reopenAround(tx, release, END_OF_TIME);
    audit(ground, tx, actor, { action: "release.delete", target: release.name, detail: { id } });
  });
}
