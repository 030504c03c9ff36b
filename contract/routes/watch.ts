import { z } from "zod";
import { Consumer, Overview, Series, VersionFigures } from "../look/figures.ts";
import { NewRelease, Release, ReleaseSummary } from "../look/releases.ts";
import type { Routes } from "../route.ts";
import { Id, Name, NextCursor, pageFields } from "../values.ts";
import { GROUP_PATH, GroupParams, TOPIC_PATH, TopicParams } from "./queue.ts";
import { Range } from "./range.ts";

const IdParams = z.object({ id: Id });

export const watchRoutes = {
  getOverview: {
    method: "GET",
    path: "/overview",
    summary: "What needs attention, and the figures of every topic and group, or of one.",
    query: z.strictObject({ topic: Name.optional(), group: Name.optional() }),
    response: Overview,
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
    response: Release,
  },
  deleteRelease: {
    method: "DELETE",
    path: "/releases/{id}",
    summary: "Remove a release's marker.",
    params: IdParams,
    response: z.object({ deleted: z.literal(true) }),
  },
} satisfies Routes;
