import type { NewRelease, Release, ReleaseSummary, Verdict } from "../../contract/look/releases.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime } from "../../contract/values.ts";
import {
  type Finding,
  type GroupFinding,
  insertRelease,
  type ReleaseRow,
  readRelease,
  readReleasesBefore,
  readSettledComparisons,
  readSettledFindings,
  removeRelease,
} from "../../db/insight/releases.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import type { Ground } from "../ground/ground.ts";
import { readCursor, writeCursor } from "../insight/cursor.ts";
import { catchUp } from "../insight/fold.ts";
import { type Scope, scopeOf } from "../insight/scope.ts";
import type { PageRequest } from "../search/scan/scan.ts";
import { compareGroups, judgeGroups, WATCH_MS } from "./compare.ts";
import { markerOf, touches } from "./markers.ts";

const WORST_FIRST: readonly Finding[] = ["regressed", "doubtful", "healthy", "unknown"];

function verdictOf(finding: Finding): Verdict {
  return finding === "doubtful" ? "unknown" : finding;
}

function isVisible(actor: Actor, { topics }: ReleaseRow): boolean {
  return topics === null || topics.some((topic) => coversTopic(actor, topic));
}

function watchedGroups(scope: Scope, release: ReleaseRow): StoredGroup[] {
  return [...scope.groups.values()].filter((group) => touches(release, group.topicName));
}

function withNames<Item extends GroupFinding>(
  scope: Scope,
  items: readonly Item[],
): (Item & { topic: string; group: string })[] {
  return items.flatMap((item) => {
    const group = scope.groups.get(item.groupId);
    return group ? [{ ...item, topic: group.topicName, group: group.name }] : [];
  });
}

function summarize(actor: Actor, scope: Scope, release: ReleaseRow, all: readonly GroupFinding[]): ReleaseSummary {
  const findings = withNames(scope, all);
  const worst = WORST_FIRST.find((finding) => findings.some((group) => group.finding === finding));
  return {
    ...markerOf(release),
    topics: release.topics?.filter((topic) => coversTopic(actor, topic)) ?? null,
    by: release.markedBy,
    verdict: verdictOf(worst ?? "unknown"),
    settled: release.settled,
    watchedUntil: isoTime(release.at + WATCH_MS),
    regressed: findings.filter(({ finding }) => finding === "regressed").map(({ topic, group }) => ({ topic, group })),
  };
}

async function present(ground: Ground, actor: Actor, release: ReleaseRow): Promise<Release> {
  const [scope] = await Promise.all([scopeOf(ground, actor), catchUp(ground)]);
  const comparisons = release.settled
    ? await readSettledComparisons(ground.db, release.id)
    : await ground.db.snapshot((view) =>
        compareGroups(view, release, watchedGroups(scope, release), ground.clock.now()),
      );
  const groups = withNames(scope, comparisons)
    .sort((a, b) => WORST_FIRST.indexOf(a.finding) - WORST_FIRST.indexOf(b.finding))
    .map(({ topic, group, finding, comparison }) => ({ topic, group, verdict: verdictOf(finding), ...comparison }));
  return { ...summarize(actor, scope, release, comparisons), groups };
}

async function requireRelease(db: Queryable, actor: Actor, id: string): Promise<ReleaseRow> {
  const release = await readRelease(db, Number(id));
  if (release && isVisible(actor, release)) return release;
  throw new Problem("not_found", `There is no release ${id}. GET /releases lists them.`);
}

export async function markRelease(ground: Ground, actor: Actor, { name, at, topics }: NewRelease): Promise<Release> {
  authorize(actor, "operate");
  for (const topic of topics ?? []) authorize(actor, "operate", topic);
  const covered = topics?.length ? topics : actor.topics;
  const release = await ground.db.transaction(async (tx) => {
    const row = await insertRelease(tx, {
      name,
      at: at ?? ground.clock.now(),
      topics: covered && [...new Set(covered)],
      markedBy: actor.name,
      settled: false,
    });
    audit(ground, tx, actor, {
      action: "release.mark",
      target: name,
      detail: { id: String(row.id), topics: row.topics },
    });
    return row;
  });
  return present(ground, actor, release);
}

export async function getRelease(ground: Ground, actor: Actor, id: string): Promise<Release> {
  authorize(actor, "read");
  return present(ground, actor, await requireRelease(ground.db, actor, id));
}

async function readVisible(ground: Ground, actor: Actor, { limit, cursor }: PageRequest): Promise<ReleaseRow[]> {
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
  page: PageRequest,
): Promise<{ releases: ReleaseSummary[]; nextCursor: string | null }> {
  authorize(actor, "read");
  const [rows, scope] = await Promise.all([readVisible(ground, actor, page), scopeOf(ground, actor), catchUp(ground)]);
  const releases = await ground.db.snapshot((view) =>
    Promise.all(
      rows.slice(0, page.limit).map(async (row) => {
        const findings = row.settled
          ? await readSettledFindings(view, row.id)
          : await judgeGroups(view, row, watchedGroups(scope, row), ground.clock.now());
        return summarize(actor, scope, row, findings);
      }),
    ),
  );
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
    );
  }
  await ground.db.transaction(async (tx) => {
    if (await removeRelease(tx, release.id))
      audit(ground, tx, actor, { action: "release.delete", target: release.name, detail: { id } });
  });
}
