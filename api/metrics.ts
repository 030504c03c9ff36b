import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { authorize } from "../broker/access/actor.ts";
import type { Broker } from "../broker/broker.ts";
import { type MonitoredGroup, readMonitoredGroups } from "../broker/overview/overview.ts";
import { SECOND_MS } from "../contract/limits.ts";
import { STATES } from "../contract/states.ts";
import { credentialsOf } from "./credentials.ts";

type Sample = [labels: Record<string, string>, value: number | null];

const seconds = (ms: number | null): number | null => (ms === null ? null : ms / SECOND_MS);

/** Gauges read from the database, so every node gives the same figures and a restart resets none. */
const GROUP_GAUGES: [name: string, help: string, read: (group: MonitoredGroup) => number | null][] = [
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
  ["handler_p50_seconds", "Median time from lease to answer, of recent attempts.", (group) => seconds(group.p50Ms)],
  ["handler_p99_seconds", "99th percentile of the time from lease to answer.", (group) => seconds(group.p99Ms)],
  ["consumers", "Live consumers.", (group) => group.consumers],
  ["paused", "1 while the group is paused.", (group) => Number(group.paused)],
];

function addGauge(registry: Registry, name: string, help: string, samples: Sample[]): void {
  const [first] = samples;
  if (!first) return;
  const gauge = new Gauge({ name: `glassmq_${name}`, help, labelNames: Object.keys(first[0]), registers: [registry] });
  for (const [labels, value] of samples) if (value !== null) gauge.set(labels, value);
}

function groupMetrics(groups: MonitoredGroup[]): Registry {
  const registry = new Registry();
  const counts = groups.flatMap(({ topic, name, counts }) =>
    STATES.map((state): Sample => [{ topic, group: name, state }, counts[state]]),
  );
  addGauge(registry, "deliveries", "Deliveries by state, archived ones left out.", counts);
  for (const [name, help, read] of GROUP_GAUGES) {
    const samples = groups.map((group): Sample => [{ topic: group.topic, group: group.name }, read(group)]);
    addGauge(registry, name, help, samples);
  }
  return registry;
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
    const groups = groupMetrics(await readMonitoredGroups(broker, actor.topics));
    const registry = Registry.merge([groups, ...(actor.topics === null ? nodeMetrics(broker) : [])]);
    return reply
      .type(registry.contentType)
      .header("cache-control", "no-store")
      .send(await registry.metrics());
  });
}
