import { z } from "zod";
import { TOPIC_EXCHANGE } from "../../contract/amqp.ts";
import type { ParsedInput, RouteOutput } from "../../contract/route.ts";
import type { queueRoutes } from "../../contract/routes/queue.ts";
import { missedBy } from "../../contract/routing.ts";
import { validate } from "../../contract/validate.ts";
import { Headers } from "../../contract/values.ts";
import { argumentsFromJson } from "../../domain/amqp/arguments-json.ts";
import { describeBinding } from "../../domain/amqp/exchange.ts";
import { encodeProperties } from "../../domain/amqp/properties.ts";
import { type MessageFields, unpackFields } from "../../domain/message.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { topicNotFound } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { RouteTrace } from "../engine/exchanges/router.ts";
import { NO_TOPOLOGY } from "../engine/exchanges/topology.ts";
import { exchangeFault } from "../engine/messages/exchange-routing.ts";
import { route } from "../engine/messages/routing.ts";

type Query = ParsedInput<typeof queueRoutes.testRouting>["query"];

function fieldsOf({ exchange, routingKey, headers = {} }: Query): MessageFields {
  if (exchange === undefined) return { routingKey, ...validate(z.object({ headers: Headers }), { headers }, "query") };
  const amqp = encodeProperties({ headers: argumentsFromJson(headers) }).toString("base64");
  return unpackFields({ exchange: exchange === TOPIC_EXCHANGE ? undefined : exchange, routingKey, amqp });
}

/** Routes a message as a publish would, and stores nothing. */
export async function testRouting(
  queue: QueueContext,
  actor: Actor,
  name: string,
  query: Query,
): Promise<RouteOutput<typeof queueRoutes.testRouting>> {
  const fields = fieldsOf(query);
  authorize(actor, "read", name);
  const topic = await queue.engine.catalog.reload(name);
  if (!topic) throw topicNotFound(name);
  // An internal exchange can be tested, though nobody can publish to it.
  const fault = fields.exchange === undefined ? undefined : exchangeFault(topic, fields.exchange);
  if (fault?.reply === "NOT_FOUND") throw fault;
  const trace: RouteTrace = { bindings: new Set(), unmatched: new Set() };
  const draft = { body: "", size: 0, key: null, fields };
  const routed = route(topic, draft, queue.clock.now(), trace);
  const reached = new Set(routed.groups);
  const reachedLater = new Set(route(topic, draft, Number.POSITIVE_INFINITY).groups);
  const groups = [...topic.groups.values()]
    .sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)))
    .map((group) => {
      const byFilter =
        fields.exchange === undefined ? missedBy(group.settings.filter, fields.routingKey, fields.headers) : null;
      const reason = reachedLater.has(group) ? ("notStarted" as const) : (byFilter ?? ("routingKey" as const));
      return { group: group.name, reached: reached.has(group), missedBy: reached.has(group) ? null : reason };
    });
  if (topic.topology === NO_TOPOLOGY) return { groups };
  const streams = (routed.streams ?? []).map((stream) => stream.name);
  return { groups, streams, bindings: [...trace.bindings].map(describeBinding), alternates: [...trace.unmatched] };
}
