import { unique } from "../../support/broker.ts";

import { group, leased, onOwn, onTopic, type RouteCase, reader, topic } from "./case.ts";

export const queueCalls = {
  publish: onTopic("publish", (w) => ({ ...topic(w), body: { data: w.body } })),
  pull: onTopic("consume", async (w, t) => ({ params: (await leased(w, t)).params })),
  ack: onTopic("consume", async (w, t) => {
    const { params, receipt } = await leased(w, t);
    return { params, body: { acks: [{ receipt, outcome: "success" }] } };
  }),
  extend: onTopic("consume", async (w, t) => {
    const { params, receipt } = await leased(w, t);
    return { params, body: { receipts: [receipt], leaseMs: 60_000 } };
  }),
  listTopics: onOwn("read"),
  getTopic: onTopic(["read", "consume"], topic),
  putTopic: onTopic("operate", (w) => ({ ...topic(w), body: { owner: unique(w.mark) } })),
  deleteTopic: onTopic("operate", async (w, t) => {
    await t.put(`/topics/${w.topic}-spare`);
    return { params: { topic: `${w.topic}-spare` } };
  }),
  listGroups: onTopic(["read", "consume"], topic),
  getGroup: onTopic(["read", "consume"], group),
  putGroup: onTopic(["operate", "consume"], (w) => ({ params: { topic: w.topic, group: unique(w.mark) } })),
  deleteGroup: onTopic("operate", async (w, t) => ({ params: (await leased(w, t)).params, query: { force: true } })),
  testRouting: onTopic("read", topic),
  listBlockedKeys: onTopic("read", group),
  listFairKeys: onTopic("read", group),
  rescheduleByKey: onTopic(["publish", "operate"], (w) => ({ ...topic(w), body: { key: "absent", delayMs: 1 } })),
  cancelByKey: onTopic(["publish", "operate"], (w) => ({ ...topic(w), body: { key: "absent" } })),
  actOnMessage: onTopic("operate", async (w, t) => {
    const [id] = await t.publish(w.topic, { data: w.body, delayMs: 3_600_000 });
    return { params: { id, action: "cancel" } };
  }),

  listPartitions: onTopic(["read", "consume"], topic),
  readPartition: onTopic(["read", "consume"], (w) => ({
    params: { topic: w.topic, partition: 0 },
    query: { from: "earliest" },
  })),
  getReader: onTopic(["read", "consume"], reader),
  putReader: onTopic(["operate", "consume"], (w) => ({ ...reader(w), body: { offset: "1" } })),
  deleteReader: onTopic("operate", async (w, t) => {
    await t.put(`/topics/${w.topic}/partitions/0/readers/spare`, { offset: "0" });
    return { params: { topic: w.topic, partition: 0, name: "spare" } };
  }),
} satisfies Record<string, RouteCase>;
