import { unique } from "../../support/broker.ts";

import { group, onOwn, onTopic, type RouteCase, topic } from "./case.ts";

export const watchCalls = {
  getOverview: onOwn("read"),
  listNames: onOwn("read"),
  listEpisodes: onOwn("read"),
  getTopicSeries: onTopic("read", topic),
  getGroupSeries: onTopic("read", group),
  listConsumers: onTopic("read", group),
  listReleases: onOwn("read"),
  markRelease: onTopic("operate", (w) => ({ body: { name: unique(w.mark), topics: [w.topic] } })),
  getRelease: onTopic("read", (w) => ({ params: { id: w.releaseId } })),
  deleteRelease: onTopic("operate", async (w, t) => ({
    params: { id: (await t.post("/releases", { name: unique(w.mark), topics: [w.topic] })).id },
  })),
} satisfies Record<string, RouteCase>;
