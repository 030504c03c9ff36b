import { type Idempotency, idempotencyOf } from "../../broker/engine/messages/used-keys.ts";
import { cancelByKey } from "../../broker/keys/cancel.ts";
import { rescheduleByKey } from "../../broker/keys/reschedule.ts";
import { actOnMessage } from "../../broker/operations/act-on-message.ts";
import { ackAndPull, ackValid, extend } from "../../broker/topics/consume.ts";
import { deleteGroup, deleteTopic } from "../../broker/topics/delete.ts";
import { listBlockedKeys, listFairKeys } from "../../broker/topics/inspect.ts";
import { putGroup } from "../../broker/topics/put-group.ts";
import { putTopic } from "../../broker/topics/put-topic.ts";
import { getGroup, getTopic, listGroups, listTopics } from "../../broker/topics/read.ts";
import { testRouting } from "../../broker/topics/test-routing.ts";
import type { queueRoutes } from "../../contract/routes/queue.ts";
import type { Call, Handlers } from "../handler.ts";

/** `verb` keeps a reschedule from passing for the repeat of another request with the same body. */
function idempotencyIn({ headers, source }: Call, verb = ""): Idempotency | undefined {
  const key = headers["idempotency-key"];
  return key ? idempotencyOf(String(key), verb + source) : undefined;
}

/** Programs written for 0.1 send a cancel whatever key they like, so only the very same call counts as a repeat. */
function idempotencyOfCancel({ headers, source }: Call): Idempotency | undefined {
  const key = headers["idempotency-key"];
  if (!key) return undefined;
  const { digest } = idempotencyOf("", `${key}\n${source}`);
  return { key: `cancel:${digest}`, digest };
}

export const queueHandlers: Handlers<typeof queueRoutes> = {
  async publish(call, { params, body }) {
    const messages = "messages" in body ? body.messages : [body];
    return {
      messages: await call.broker.engine.publisher.publish(call.actor, params.topic, messages, idempotencyIn(call)),
    };
  },
  pull: ({ broker, actor, onHangUp, pullBytes }, { params, body }) =>
    ackAndPull(broker, actor, params, body, { onHangUp, maxBytes: pullBytes }),
  ack: async ({ broker, actor }, { params, body }) => ({ results: await ackValid(broker, actor, params, body.acks) }),
  extend: async ({ broker, actor }, { params, body }) => ({ results: await extend(broker, actor, params, body) }),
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
  listFairKeys: ({ broker, actor }, { params, query }) =>
    listFairKeys(broker, actor, params.topic, params.group, query.limit),
  cancelByKey: (call, { params, body }) =>
    cancelByKey(call.broker, call.actor, params.topic, body, idempotencyOfCancel(call)),
  rescheduleByKey: (call, { params, body }) =>
    rescheduleByKey(call.broker, call.actor, params.topic, body, idempotencyIn(call, "reschedule")),
  actOnMessage: async ({ broker, actor }, { params, body }) => ({
    applied: await actOnMessage(broker, actor, params.id, params.action, body),
  }),
};
