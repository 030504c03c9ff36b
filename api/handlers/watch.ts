import { listEpisodes } from "../../broker/episodes/list.ts";
import { getSeries, listConsumers } from "../../broker/insight/series.ts";
import { getOverview, listNames } from "../../broker/overview/overview.ts";
import { deleteRelease, getRelease, listReleases, markRelease } from "../../broker/releases/releases.ts";
import type { watchRoutes } from "../../contract/routes/watch.ts";
import type { Handlers } from "../handler.ts";

export const watchHandlers: Handlers<typeof watchRoutes> = {
  getOverview: ({ broker, actor }, { query }) => getOverview(broker, actor, query),
  listNames: ({ broker, actor }) => listNames(broker, actor),
  listEpisodes: ({ broker, actor }, { query }) => listEpisodes(broker, actor, query),
  getTopicSeries: ({ broker, actor }, { params, query }) => getSeries(broker, actor, params, query),
  getGroupSeries: ({ broker, actor }, { params, query }) => getSeries(broker, actor, params, query),
  listConsumers: ({ broker, actor }, { params, query }) => listConsumers(broker, actor, params, query),
  listReleases: ({ broker, actor }, { query }) => listReleases(broker, actor, query),
  markRelease: ({ broker, actor }, { body }) => markRelease(broker, actor, body),
  getRelease: ({ broker, actor }, { params, query }) => getRelease(broker, actor, params.id, query.limit),
  deleteRelease: async ({ broker, actor }, { params }) => {
    await deleteRelease(broker, actor, params.id);
    return { deleted: true };
  },
};
