import type { GroupCounters } from "../../broker/metrics/counters.ts";
import type { HandlerTimes, MonitoredGroup } from "../../broker/overview/monitored.ts";
import { STATES } from "../../contract/states.ts";
import { family, histogramLines, labelValue, line, seconds } from "./text.ts";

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
  ["held", "1 while its breaker or a consumer's pause holds the group.", ({ held }) => Number(held)],
];

const GROUP_COUNTERS: [name: string, help: string, field: "added" | "retries" | "died" | "redriven"][] = [
  ["new_deliveries_total", "Deliveries that were added to the group.", "added"],
  ["retries_total", "Attempts that ended and were not the first.", "retries"],
  ["dead_letters_total", "Deliveries that died.", "died"],
  ["redrives_total", "Dead deliveries that were sent again.", "redriven"],
];

const OUTCOMES = ["succeeded", "failed", "expired"] as const;

const GROUP_HISTOGRAMS = [
  ["handler_duration_seconds", "The time from lease to answer.", "handlerTimes"],
  ["wait_duration_seconds", "The time from becoming due to the first lease.", "waitTimes"],
] as const;

/** A counter is there from 0, or `rate` would miss a group's first dead letter. A histogram appears with its first value. */
export function* groupMetrics(
  monitored: readonly MonitoredGroup[],
  times: ReadonlyMap<number, HandlerTimes>,
  counters: ReadonlyMap<number, GroupCounters>,
): Generator<string> {
  const groups = monitored.map((figures) => {
    const { id, topicName, name } = figures.group;
    return { figures, id, labels: `topic="${labelValue(topicName)}",group="${labelValue(name)}"` };
  });
  yield* family("deliveries", "gauge", "Deliveries by state, archived ones left out.", groups, (name, group) =>
    STATES.map((state) => line(name, `${group.labels},state="${state}"`, group.figures.counts[state])).join(""),
  );
  for (const [gauge, help, read] of GROUP_GAUGES) {
    yield* family(gauge, "gauge", help, groups, (name, { figures, id, labels }) =>
      line(name, labels, read(figures, times.get(id))),
    );
  }
  yield* family("attempts_total", "counter", "Attempts that ended, by outcome.", groups, (name, { id, labels }) =>
    OUTCOMES.map((outcome) => line(name, `${labels},outcome="${outcome}"`, counters.get(id)?.[outcome] ?? 0)).join(""),
  );
  for (const [counter, help, field] of GROUP_COUNTERS) {
    yield* family(counter, "counter", help, groups, (name, { id, labels }) =>
      line(name, labels, counters.get(id)?.[field] ?? 0),
    );
  }
  for (const [histogram, help, field] of GROUP_HISTOGRAMS) {
    yield* family(histogram, "histogram", help, groups, (name, { id, labels }) =>
      histogramLines(name, labels, counters.get(id)?.[field]),
    );
  }
}
