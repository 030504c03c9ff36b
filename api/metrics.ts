import { Readable } from "node:stream";
import { setImmediate as letOthersRun } from "node:timers/promises";
import type { FastifyInstance } from "fastify";
import { Registry } from "prom-client";
import { authorize } from "../broker/access/actor.ts";
import type { Broker } from "../broker/broker.ts";
import { readTopicCounters, type TopicCounters } from "../broker/metrics/topics.ts";
import { readHandlerTimes, readMonitoredGroups } from "../broker/overview/monitored.ts";
import { credentialsOf } from "./credentials.ts";
import { groupMetrics } from "./metrics/groups.ts";
import { nodeMetrics, processMetrics, timeRequests } from "./metrics/node.ts";
import { family, labelValue, line } from "./metrics/text.ts";

const TOPIC_COUNTERS = [
  ["messages_published_total", "Messages that were stored.", "published"],
  ["messages_dropped_total", "Messages that an exchange routed to no queue.", "dropped"],
] as const;

function* topicMetrics(topics: readonly TopicCounters[]): Generator<string> {
  for (const [counter, help, field] of TOPIC_COUNTERS) {
    yield* family(counter, "counter", help, topics, (name, counters) =>
      line(name, `topic="${labelValue(counters.topic)}"`, counters[field]),
    );
  }
}

async function* withPauses(parts: Iterable<string>[]): AsyncGenerator<string> {
  for (const part of parts) {
    for (const piece of part) {
      yield piece;
      await letOthersRun();
    }
  }
}

export function addMetrics(app: FastifyInstance, broker: Broker): void {
  const requestTimes = timeRequests(app);
  app.get("/metrics", async (request, reply) => {
    const actor = await broker.authenticator.authenticate(credentialsOf(request));
    authorize(actor, "read");
    const groups = await readMonitoredGroups(broker, actor.topics);
    const parts: Iterable<string>[] = [
      groupMetrics(groups, await readHandlerTimes(broker, groups), broker.counters.groups),
      topicMetrics(await readTopicCounters(broker, broker.counters, actor.topics)),
    ];
    if (actor.topics === null) parts.push(nodeMetrics(broker, requestTimes), [await processMetrics()]);
    reply.type(Registry.PROMETHEUS_CONTENT_TYPE).header("cache-control", "no-store");
    return reply.send(Readable.from(withPauses(parts)));
  });
}
