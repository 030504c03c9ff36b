import { ack, extend } from "../../broker/consume/ack.ts";
import { pull } from "../../broker/consume/pull.ts";
import { cancelByKey } from "../../broker/engine/deliveries/cancel-by-key.ts";
import { actOnMessage } from "../../broker/operations/act-on-message.ts";
import { publish } from "../../broker/publish/publish.ts";
import { deleteGroup, deleteTopic } from "../../broker/topics/delete.ts";
import { listBlockedKeys, testRouting } from "../../broker/topics/inspect.ts";
import { putGroup } from "../../broker/topics/put-group.ts";
import { putTopic } from "../../broker/topics/put-topic.ts";
import { getGroup, getTopic, listGroups, listTopics } from "../../broker/topics/read.ts";
import type { queueRoutes } from "../../contract/routes/queue.ts";
import type { Handlers } from "../handler.ts";

export const queueHandlers: Handlers<typeof queueRoutes> = {
  async publish({ broker, actor, headers, source }, { params, body }) {
    const key = headers["idempotency-key"];
    const messages = "messages" in body ? body.messages : [body];
    return {
      messages: await publish(broker, actor, params.topic, messages, key ? { key: String(key), source } : undefined),
    };
  },
  pull: ({ broker, actor, onHangUp }, { params, body }) =>
    pull(broker, actor, params.topic, params.group, body, onHangUp),
  ack: async ({ broker, actor }, { params, body }) => ({
    results: await ack(broker, actor, params.topic, params.group, body.acks),
  }),
  extend: async ({ broker, actor }, { params, body }) => ({
    results: await extend(broker, actor, params.topic, params.group, body),
  }),
  listTopics: ({ broker, actor }, { query }) => listTopics(broker, actor, query),
  getTopic: ({ broker, actor }, { params }) => getTopic(broker, actor, params.topic),
  putTopic: ({ broker, actor }, { params, query, body }) => putTopic(broker, actor, params.topic, body, query.create),
  deleteTopic: ({ broker, actor }, { params, query }) =>
    deleteTopic(broker, actor, params.topic, query.force).then(() => ({ deleted: true })),
  listGroups: ({ broker, actor }, { params, query }) => listGroups(broker, actor, params.topic, query),
  getGroup: ({ broker, actor }, { params }) => getGroup(broker, actor, params.topic, params.group),
  putGroup: ({ broker, actor }, { params, query, body }) =>
    putGroup(broker, actor, params.topic, params.group, body, query.create),
  deleteGroup: ({ broker, actor }, { params, query }) =>
    deleteGroup(broker, actor, params.topic, params.group, query.force).then(() => ({ deleted: true })),
  testRouting: ({ broker, actor }, { params, query }) => testRouting(broker, actor, params.topic, query),
  listBlockedKeys: ({ broker, actor }, { params, query }) =>
    listBlockedKeys(broker, actor, params.topic, params.group, query.limit),
  cancelByKey: ({ broker, actor }, { params, body }) => cancelByKey(broker, actor, params.topic, body.key),
  actOnMessage: async ({ broker, actor }, { params, body }) => ({
    applied: await actOnMessage(broker, actor, params.id, params.action, body),
  }),
};
