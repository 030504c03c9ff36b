import { onOwn, onTopic, type RouteCase, topic } from "../access/calls/case.ts";
import type { World } from "../access/world.ts";
import { type TestBroker, unique } from "../support/broker.ts";

const DECLARING = ["publish", "consume", "operate"] as const;
const POLICY = { pattern: "^never$", definition: { "max-length": 5 } };

const named = (body?: object) => (w: World) => ({ params: { topic: w.topic, name: unique(w.mark) }, body });
const binding = (w: World) => ({ source: "amq.direct", destination: w.group, routingKey: unique(w.mark) });

const existing = (kind: string, body: object) => async (w: World, t: TestBroker) => {
  const name = unique(w.mark);
  await t.put(`/topics/${w.topic}/${kind}/${name}`, body);
  return { params: { topic: w.topic, name } };
};

export const amqpCalls = {
  getVirtualHost: onTopic("read", topic),
  putVirtualHost: onTopic("operate", async (w, t) => {
    await t.put(`/topics/${w.topic}/virtual-host`, { defaultQueueType: "quorum" });
    return { ...topic(w), body: { defaultQueueType: "classic" } };
  }),
  listExchanges: onTopic("read", topic),
  putExchange: onTopic(DECLARING, named({ type: "topic" })),
  deleteExchange: onTopic("operate", existing("exchanges", { type: "topic" })),
  listQueues: onTopic("read", topic),
  getQueue: onTopic("read", existing("queues", {})),
  putQueue: onTopic(DECLARING, named({})),
  deleteQueue: onTopic("operate", existing("queues", {})),
  listDeadLetterQueues: onOwn("read"),
  listBindings: onTopic("read", topic),
  putBinding: onTopic(DECLARING, (w) => ({ ...topic(w), body: binding(w) })),
  deleteBinding: onTopic(DECLARING, async (w, t) => ({
    params: { topic: w.topic, id: (await t.put(`/topics/${w.topic}/bindings`, binding(w))).id },
  })),
  listPolicies: onTopic("read", topic),
  putPolicy: onTopic("operate", named(POLICY)),
  deletePolicy: onTopic("operate", existing("policies", POLICY)),
  listConnections: onTopic("read", topic),
} satisfies Record<string, RouteCase>;
