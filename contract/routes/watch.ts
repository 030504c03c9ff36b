import { z } from "zod";
import { FreeName } from "../amqp.ts";
import { LIMITS } from "../limits.ts";
import { Episode } from "../look/episodes.ts";
import { FIGURE_SORTS } from "../look/figure-rows.ts";
import { Consumer, Overview, Series, VersionFigures } from "../look/figures.ts";
import { NewRelease, Release, ReleaseSummary } from "../look/releases.ts";
import type { Routes } from "../route.ts";
import { Deleted, IdParams, Name, NextCursor, pageFields, QueryBoolean, queryInteger, text } from "../values.ts";
import { GROUP_PATH, GroupParams, TOPIC_PATH, TopicParams } from "./queue.ts";
import { Range, rangeFields } from "./range.ts";

const aboutFields = { topic: Name.optional(), group: FreeName.optional() };

const OverviewQuery = z.strictObject({
  ...aboutFields,
  limit: queryInteger(0, LIMITS.maxPage).optional().describe("Gives this many rows in `table`, in place of `topics`."),
  filter: text(LIMITS.keyBytes).optional().describe("With `limit`: words that a row's names must contain."),
  sort: z.enum(FIGURE_SORTS).optional().describe("With `limit`. By name unless given."),
  descending: QueryBoolean.optional(),
});
export type OverviewQuery = z.output<typeof OverviewQuery>;

const EpisodeQuery = z.strictObject({ ...aboutFields, ...rangeFields, open: QueryBoolean.optional(), ...pageFields });
export type EpisodeQuery = z.output<typeof EpisodeQuery>;

export const watchRoutes = {
  getOverview: {
    method: "GET",
    path: "/overview",
    summary: "What needs attention, and the figures of every topic and group, or of one.",
    query: OverviewQuery,
    response: Overview,
  },
  listNames: {
    method: "GET",
    path: "/names",
    summary: "The names of all topics and their groups, and nothing else.",
    response: z.object({ topics: z.array(z.object({ name: z.string(), groups: z.array(z.string()) })) }),
  },
  listEpisodes: {
    method: "GET",
    path: "/episodes",
    summary: "List the times in which a group failed more than usual, the latest first.",
    query: EpisodeQuery,
    response: z.object({ episodes: z.array(Episode), nextCursor: NextCursor }),
  },
  getTopicSeries: {
    method: "GET",
    path: `${TOPIC_PATH}/series`,
    summary: "The points behind a topic's charts: the sum over its groups. The last hour unless given.",
    params: TopicParams,
    query: Range,
    response: Series,
  },
  getGroupSeries: {
    method: "GET",
    path: `${GROUP_PATH}/series`,
    summary: "The points behind a group's charts. The last hour unless given.",
    params: GroupParams,
    query: Range,
    response: Series,
  },
  listConsumers: {
    method: "GET",
    path: `${GROUP_PATH}/consumers`,
    summary: "A group's consumers, and its failure rate per version. The last hour unless given.",
    params: GroupParams,
    query: Range,
    response: z.object({ consumers: z.array(Consumer), versions: z.array(VersionFigures) }),
  },
  listReleases: {
    method: "GET",
    path: "/releases",
    summary: "List releases with their verdicts, the latest first.",
    query: z.strictObject(pageFields),
    response: z.object({ releases: z.array(ReleaseSummary), nextCursor: NextCursor }),
  },
  markRelease: {
    method: "POST",
    path: "/releases",
    summary: "Mark a release.",
    status: 201,
    body: NewRelease,
    response: Release,
  },
  getRelease: {
    method: "GET",
    path: "/releases/{id}",
    summary: "Compare each group before and after a release.",
    params: IdParams,
    query: z.strictObject({
      limit: queryInteger(1, LIMITS.maxPage).optional().describe("Of groups. All unless given."),
    }),
    response: Release,
  },
  deleteRelease: {
    method: "DELETE",
    path: "/releases/{id}",
    summary: "Remove a release's marker.",
    params: IdParams,
    response: Deleted,
  },
} satisfies Routes;
