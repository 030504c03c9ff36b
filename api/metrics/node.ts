import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Registry } from "prom-client";
import type { Ground } from "../../broker/ground/ground.ts";
import { Histogram } from "../../broker/metrics/histogram.ts";
import { TROUBLE_REASONS } from "../../contract/health.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { family, histogramLines, line, seconds } from "./text.ts";

const REQUEST_BOUNDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30];

/** By method and route pattern, so their number is bounded. */
export type RequestTimes = Map<string, Histogram>;

export function timeRequests(app: FastifyInstance): RequestTimes {
  const times: RequestTimes = new Map();
  app.addHook("onResponse", ({ method, routeOptions }, reply, done) => {
    if (routeOptions.url !== undefined) {
      const labels = `method="${method}",route="${routeOptions.url}"`;
      const histogram = times.get(labels) ?? new Histogram(REQUEST_BOUNDS);
      times.set(labels, histogram);
      histogram.add(reply.elapsedTime / SECOND_MS);
    }
    done();
  });
  return times;
}

export function* nodeMetrics({ upkeep, clock, troubles }: Ground, requestTimes: RequestTimes): Generator<string> {
  const lag = "How far a background task is behind on this node.";
  // Dashboards made for 0.1 know one task by its former name.
  const tasks = upkeep
    .status()
    .flatMap((task) => (task.name === "consumers" ? [task, { ...task, name: "attendance" }] : task));
  yield* family("upkeep_lag_seconds", "gauge", lag, tasks, (name, task) =>
    line(name, `task="${task.name}"`, seconds(task.lagMs)),
  );
  const skew = "How far this node's clock is ahead of the database's.";
  yield* family("clock_skew_seconds", "gauge", skew, [clock.skewMs()], (name, ms) => line(name, "", seconds(ms)));
  const refusals = "Work that this node refused or cut short, by reason.";
  yield* family("refusals_total", "counter", refusals, TROUBLE_REASONS, (name, reason) =>
    line(name, `reason="${reason}"`, troubles.totals.get(reason) ?? 0),
  );
  const requests = "The time to answer a request, with any wait that it asked for.";
  yield* family("http_request_duration_seconds", "histogram", requests, [...requestTimes], (name, [labels, times]) =>
    histogramLines(name, labels, times),
  );
}

/** These watch the process and cannot be stopped, so all brokers in it share them. */
let processRegistry: Registry | undefined;

export function processMetrics(): Promise<string> {
  if (!processRegistry) {
    processRegistry = new Registry();
    collectDefaultMetrics({ register: processRegistry });
  }
  return processRegistry.metrics();
}
