import { DEFAULT_PROBE_MS } from "@/contract/breaker.ts";
import type { Filter, Group, GroupChangeInput } from "@/contract/groups.ts";
import { HOUR_MS, LIMITS } from "@/contract/limits.ts";
import { readLines, writeDuration, writeLines, writePairs } from "./typed-values.ts";
import type { Reader, Texts } from "./use-draft.ts";

const MAX_COUNT = 1e9;

export function groupTexts(group: Group): Texts {
  return {
    routingKeys: writeLines(group.filter?.routingKeys),
    filterHeaders: writePairs(Object.entries(group.filter?.headers?.values ?? {})),
    match: group.filter?.headers?.match ?? "all",
    leaseMs: writeDuration(group.leaseMs),
    maxRetries: String(group.maxRetries),
    backoff: group.backoff,
    retryDelayMs: writeDuration(group.retryDelayMs),
    maxRetryDelayMs: writeDuration(group.maxRetryDelayMs),
    jitter: String(group.jitter),
    groupTtlMs: writeDuration(group.ttlMs),
    maxLength: String(group.maxLength ?? ""),
    overflow: group.overflow,
    deadLetterTopic: group.deadLetter?.topic ?? "",
    deadLetterRoutingKey: group.deadLetter?.routingKey ?? "",
    onOrderedDead: group.onOrderedDead,
    paused: group.paused ? "paused" : "running",
    ratePerSecond: String(group.ratePerSecond ?? ""),
    maxInFlight: String(group.maxInFlight ?? ""),
    maxInFlightPerFairKey: String(group.maxInFlightPerFairKey ?? ""),
    breaker: group.breaker ? "on" : "off",
    probeMs: writeDuration(group.breaker?.probeMs ?? DEFAULT_PROBE_MS),
    expiresAfterMs: writeDuration(group.expiresAfterMs),
  };
}

export function readFilter(reader: Reader): Filter | null {
  const routingKeys = readLines(reader.text("routingKeys") ?? "");
  const values = reader.headers("filterHeaders");
  if (routingKeys.length === 0 && !values) return null;
  return {
    ...(routingKeys.length > 0 && { routingKeys }),
    ...(values && { headers: { match: reader.text("match") === "any" ? "any" : "all", values } }),
  };
}

export function readGroupSettings(reader: Reader): GroupChangeInput {
  const deadLetterTopic = reader.text("deadLetterTopic")?.trim();
  return {
    filter: readFilter(reader),
    leaseMs: reader.duration("leaseMs", LIMITS.minLeaseMs, LIMITS.maxLeaseMs),
    maxRetries: reader.whole("maxRetries", 0, LIMITS.maxRetries),
    backoff: reader.text("backoff") as Group["backoff"],
    retryDelayMs: reader.duration("retryDelayMs", 0, LIMITS.delayMs),
    maxRetryDelayMs: reader.duration("maxRetryDelayMs", 0, LIMITS.delayMs),
    jitter: reader.decimal("jitter", 0, 1),
    ttlMs: reader.duration("groupTtlMs", 1, LIMITS.delayMs),
    maxLength: reader.whole("maxLength", 1, MAX_COUNT),
    overflow: reader.text("overflow") as Group["overflow"],
    deadLetter: deadLetterTopic ? { topic: deadLetterTopic, routingKey: reader.text("deadLetterRoutingKey") } : null,
    onOrderedDead: reader.text("onOrderedDead") as Group["onOrderedDead"],
    paused: reader.text("paused") === "paused",
    ratePerSecond: reader.decimal("ratePerSecond", 0.001, 1e6),
    maxInFlight: reader.whole("maxInFlight", 1, MAX_COUNT),
    maxInFlightPerFairKey: reader.whole("maxInFlightPerFairKey", 1, MAX_COUNT),
    breaker: reader.text("breaker") === "on" ? { probeMs: reader.duration("probeMs", 10, HOUR_MS) } : null,
    expiresAfterMs: reader.duration("expiresAfterMs", 100, LIMITS.delayMs),
  };
}
