import { setImmediate as letOthersRun } from "node:timers/promises";
import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { authorize } from "../broker/access/actor.ts";
import type { Broker } from "../broker/broker.ts";
import {
  type HandlerTimes,
  type MonitoredGroup,
  readHandlerTimes,
  readMonitoredGroups,
} from "../broker/overview/monitored.ts";
import { SECOND_MS } from "../contract/limits.ts";
import { STATES } from "../contract/states.ts";
import { credentialsOf } from "./credentials.ts";

type Sample = [labels: Record<string, string>, value: number | null];

const seconds = (ms: number | null): number | null => (ms === null ? null : ms / SECOND_MS);

/** Gauges read from the database, so every node gives the same figures and a restart resets none. */
const GROUP_GAUGES: [
  name: string,
  help: string,
  read: (group: MonitoredGroup, times?: HandlerTimes) => number | null,
][] = [
  ["backlog", "Pending and retrying deliveries.", (group) => group.backlog],
  [
    "oldest_pending_seconds",
    "How long the next pending delivery has waited.",
    (group) => seconds(group.oldestPendingMs),
  ],
  ["in_per_second", "New deliveries, over the last minute.", (group) => group.inPerSecond],
  ["out_per_second", "Deliveries that succeeded or died, over the last minute.", (group) => group.outPerSecond],
  ["recent_attempts", "Attempts that ended in the last 5 minutes.", (group) => group.attempts],
  ["failure_ratio", "The share of recent attempts that failed.", (group) => group.failureRate],
  ["retry_ratio", "The share of recent attempts that were not the first.", (group) => group.retryRate],
  ["recent_dead_letters", "Deliveries that died in the last 5 minutes.", (group) => group.died],
  [
    "handler_p50_seconds",
    "Median time from lease to answer, of recent attempts.",
    (_, times) => seconds(times?.p50Ms ?? null),
  ],
  [
    "handler_p99_seconds",
    "99th percentile of the time from lease to answer.",
    (_, times) => seconds(times?.p99Ms ?? null),
  ],
  ["consumers", "Live consumers.", (group) => group.consumers],
  ["paused", "1 while the group is paused.", ({ group }) => Number(group.paused)],
];

function addGauge(registry: Registry, name: string, help: string, samples: Sample[]): void {
  const [first] = samples;
  if (!first) return;
  const gauge = new Gauge({ name: `glassmq_${name}`, help, labelNames: Object.keys(first[0]), registers: [registry] });
  for (const [labels, value] of samples) if (value !== null) gauge.set(labels, value);
}

function labelValue(text: string): string {
  return text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
}

/**
 * Written as text, one gauge at a time with other requests between: prom-client needs most of a second, in one piece,
 * for the samples of 5,000 groups.
 */
async function groupMetrics(groups: readonly MonitoredGroup[], times: Map<number, HandlerTimes>): Promise<Buffer[]> {
  const parts: Buffer[] = [];
  const labels = groups.map(({ group }) => `topic="${group.topicName}",group="${labelValue(group.name)}"`);
  const addHead = (name: string, help: string): void => {
    parts.push(
      Buffer.from(`${parts.length > 0 ? "\n" : ""}# HELP glassmq_${name} ${help}\n# TYPE glassmq_${name} gauge\n`),
    );
  };
  const addSamples = async (
    name: string,
    more: string,
    read: (group: MonitoredGroup) => number | null,
  ): Promise<void> => {
    const lines = groups
      .map(read)
      .map((value, index) => (value === null ? "" : `glassmq_${name}{${labels[index]}${more}} ${value}\n`));
    parts.push(Buffer.from(lines.join("")));
    await letOthersRun();
  };
  if (groups.length === 0) return parts;
  addHead("deliveries", "Deliveries by state, archived ones left out.");
  for (const state of STATES) await addSamples("deliveries", `,state="${state}"`, ({ counts }) => counts[state]);
  for (const [name, help, read] of GROUP_GAUGES) {
    addHead(name, help);
    await addSamples(name, "", (one) => read(one, times.get(one.group.id)));
  }
  return [...parts, Buffer.from("\n")];
}

let processMetrics: Registry | undefined;

function nodeMetrics({ upkeep, clock }: Broker): Registry[] {
  if (!processMetrics) {
    processMetrics = new Registry();
    collectDefaultMetrics({ register: processMetrics });
  }
  const registry = new Registry();
  const lags = upkeep.status().map(({ name, lagMs }): Sample => [{ task: name }, seconds(lagMs)]);
  addGauge(registry, "upkeep_lag_seconds", "How far a background task is behind on this node.", lags);
  addGauge(registry, "clock_skew_seconds", "How far this node's clock is ahead of the database's.", [
    [{}, seconds(clock.skewMs())],
  ]);
  return [registry, processMetrics];
}

export function addMetrics(app: FastifyInstance, broker: Broker): void {
  app.get("/metrics", async (request, reply) => {
    const actor = await broker.authenticator.authenticate(credentialsOf(request));
    authorize(actor, "read");
    const groups = await readMonitoredGroups(broker, actor.topics);
    const parts = await groupMetrics(groups, await readHandlerTimes(broker, groups));
    if (actor.topics === null) parts.push(Buffer.from(await Registry.merge(nodeMetrics(broker)).metrics()));
    return reply.type(Registry.PROMETHEUS_CONTENT_TYPE).header("cache-control", "no-store").send(Buffer.concat(parts));
  });
}
