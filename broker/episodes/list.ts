import type { Episode as EpisodeAnswer } from "../../contract/look/episodes.ts";
import type { EpisodeQuery } from "../../contract/routes/watch.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type EpisodeChoice, type NamedEpisodeRow, readEpisodes } from "../../db/insight/episodes.ts";
import { type ReleaseRow, readReleasesBetween } from "../../db/insight/releases.ts";
import type { Queryable } from "../../db/session.ts";
import type { Actor } from "../access/actor.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import type { Ground } from "../ground/ground.ts";
import { readCursor, writeCursor } from "../insight/cursor.ts";
import { catchUp } from "../insight/fold.ts";
import { markerOf, touches } from "../insight/markers.ts";
import { readableChoice } from "../insight/scope.ts";
import { END_OF_TIME, KEPT_MS, rangeOf } from "../insight/steps.ts";
import { blamedRelease, fixingRelease } from "../judging/blame.ts";
import { WATCH_MS } from "../judging/bounds.ts";
import type { Episode } from "../judging/episodes.ts";
import { risenCauses } from "../judging/risen-causes.ts";
import { EPISODES_TASK } from "./track.ts";

/** An episode with the releases around it. They are matched on reading, since markers may be added or removed later. */
export interface BlamedEpisode {
  row: NamedEpisodeRow;
  episode: Episode;
  release: ReleaseRow | undefined;
  fixedBy: ReleaseRow | undefined;
}

export async function readBlamedEpisodes(
  db: Queryable,
  choice: EpisodeChoice,
  limit: number,
): Promise<BlamedEpisode[]> {
  const rows = await readEpisodes(db, choice, limit);
  const oldest = rows.at(-1);
  const releases = oldest ? await readReleasesBetween(db, oldest.startedAt - WATCH_MS, END_OF_TIME) : [];
  return rows.map((row) => {
    const episode = JSON.parse(row.detail) as Episode;
    const own = releases.filter((release) => touches(release, row));
    return { row, episode, release: blamedRelease(episode, own), fixedBy: fixingRelease(episode, own) };
  });
}

/** Brings the episodes up to what has been committed. If that fails, a reader gets what is there. */
export async function catchUpEpisodes(ground: Ground): Promise<void> {
  await catchUp(ground);
  await ground.upkeep.catchUp(EPISODES_TASK);
}

async function present(db: Queryable, all: readonly BlamedEpisode[]): Promise<EpisodeAnswer[]> {
  const causes = all.map(({ row, episode }) =>
    risenCauses(episode.before, episode.sums.shares).map((cause) => ({ ...cause, groupId: row.groupId })),
  );
  const causeOf = await causesOf(db, causes.flat(), SHORT_SAMPLE);
  return all.map(({ row, episode, release, fixedBy }, index) => {
    const { startedAt, endedAt, sums, peak } = episode;
    const failureRate = sums.failed / Math.max(sums.shares.attempts, 1);
    return {
      id: String(row.id),
      topic: row.topicName,
      group: row.name,
      startedAt: isoTime(startedAt),
      endedAt: isoTimeOrNull(endedAt),
      recoveredAt: episode.recovered ? isoTimeOrNull(endedAt) : null,
      failureRate,
      failureRateBefore: episode.rateBefore,
      peak: { at: isoTime(peak?.at ?? startedAt), failureRate: Math.max(peak?.rate ?? 0, failureRate) },
      failures: sums.failed,
      dead: sums.died,
      causes: (causes[index] ?? []).map(({ groupId, ...cause }) => ({ ...cause, ...causeOf({ groupId, ...cause }) })),
      release: release ? markerOf(release) : null,
      version: episode.version,
      fixedBy: fixedBy ? markerOf(fixedBy) : null,
    };
  });
}

export async function listEpisodes(
  ground: Ground,
  actor: Actor,
  query: EpisodeQuery,
): Promise<{ episodes: EpisodeAnswer[]; nextCursor: string | null }> {
  const choice = await readableChoice(ground, actor, query);
  const { open, limit, cursor } = query;
  const after = cursor === undefined ? undefined : readCursor(cursor, "at", "id");
  await catchUpEpisodes(ground);
  const range = rangeOf(query, ground.clock.now(), KEPT_MS);
  const found = await readBlamedEpisodes(ground.db, { ...choice, ...range, open, after }, limit + 1);
  const last = found.length > limit ? found[limit - 1]?.row : undefined;
  return {
    episodes: await present(ground.db, found.slice(0, limit)),
    nextCursor: last ? writeCursor(last.startedAt, last.id) : null,
  };
}
