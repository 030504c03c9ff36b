import vm from "node:vm";
import type { Policy, QueueType } from "../../../contract/amqp.ts";
import { GROUP_DEFAULTS, type GroupSettings } from "../../../contract/groups.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import type { Exchange } from "../../../domain/amqp/exchange.ts";
import type { FieldTable } from "../../../domain/amqp/field-table.ts";
import { fieldFromJson, integerOf, textOf } from "../../../domain/amqp/field-values.ts";
import type { QueueRules } from "../../../domain/amqp/queue.ts";
import { ageMs, appliesTo, QUEUE_ARGUMENTS } from "./arguments.ts";

const MATCH_TIMEOUT_MS = 1000;
const MATCH = new vm.Script("names.map((name) => patterns.findIndex((pattern) => pattern?.test(name)))");

const TARGETS = {
  exchange: ["all", "exchanges"],
  classic: ["all", "queues", "classic_queues"],
  quorum: ["all", "queues", "quorum_queues"],
  stream: ["all", "queues", "streams"],
};

/** For each name, the one policy that applies: of those that match, the one of the highest priority. */
export function policiesFor(
  policies: readonly Policy[],
  kind: QueueType | "exchange",
  names: readonly string[],
): (Policy | undefined)[] {
  const ranked = policies
    .filter(({ applyTo }) => TARGETS[kind].includes(applyTo))
    .sort((a, b) => b.priority - a.priority);
  if (ranked.length === 0 || names.length === 0) return [];
  const patterns = ranked.map(({ pattern }) => new RegExp(pattern));
  try {
    // A regular expression can take for ever, and only a script can be interrupted.
    const found: number[] = MATCH.runInNewContext({ names, patterns }, { timeout: MATCH_TIMEOUT_MS });
    return Array.from(found, (index) => ranked[index]);
  } catch {
    throw new Problem("limit_exceeded", "The pattern of a policy takes too long to match. Make it simpler.");
  }
}

export function exchangeRules(table: FieldTable, policy: Policy | undefined): Pick<Exchange, "alternate" | "policy"> {
  const alternate = textOf(table.get("alternate-exchange")) ?? policy?.definition["alternate-exchange"];
  return { alternate: alternate === undefined ? null : String(alternate), policy: policy?.name ?? null };
}

/** A queue has the most retries and no backoff, so a requeued message comes again at once. */
export const QUEUE_DEFAULTS: GroupSettings = {
  ...GROUP_DEFAULTS,
  maxRetries: LIMITS.maxRetries,
  backoff: "fixed",
  retryDelayMs: 0,
  jitter: 0,
};

export type DeclaredSettings = Pick<
  GroupSettings,
  "ttlMs" | "maxLength" | "overflow" | "maxRetries" | "expiresAfterMs"
>;

/** Where both set a limit the lower one holds. Otherwise the argument wins over the policy. */
export function queueRules(
  type: QueueType,
  table: FieldTable,
  policy: Policy | undefined,
): { settings: DeclaredSettings; rules: QueueRules } {
  const ofPolicy: FieldTable = new Map();
  for (const [key, value] of Object.entries(policy?.definition ?? {})) {
    if (appliesTo(QUEUE_ARGUMENTS, `x-${key}`, type)) ofPolicy.set(`x-${key}`, fieldFromJson(value));
  }
  const text = (name: string): string | null => textOf(table.get(name) ?? ofPolicy.get(name)) ?? null;
  const limit = (name: string, read = integerOf): number | null => {
    const given = [read(table.get(name)), read(ofPolicy.get(name))].filter(
      (value) => value !== undefined && value >= 0,
    );
    return given.length > 0 ? Math.min(...(given as number[])) : null;
  };
  const [ttlMs, maxLength, expiresMs] = [limit("x-message-ttl"), limit("x-max-length"), limit("x-expires")];
  const [exchange, overflow] = [text("x-dead-letter-exchange"), text("x-overflow")];
  return {
    settings: {
      ttlMs: ttlMs === null ? null : Math.max(ttlMs, 1),
      maxLength: maxLength ? Math.min(maxLength, 1e9) : null,
      overflow: overflow?.startsWith("reject") ? "reject" : "dead-letter",
      maxRetries: Math.min(limit("x-delivery-limit") ?? LIMITS.maxRetries, LIMITS.maxRetries),
      expiresAfterMs: expiresMs === null ? null : Math.max(expiresMs, 100),
    },
    rules: {
      policy: policy?.name ?? null,
      deadLetter: exchange === null ? null : { exchange, routingKey: text("x-dead-letter-routing-key") },
      maxPriority: limit("x-max-priority") ?? 0,
      maxBytes: limit("x-max-length-bytes"),
      keepsNothing: maxLength === 0,
      deadLettersRefused: overflow === "reject-publish-dlx",
      singleActiveConsumer: table.get("x-single-active-consumer")?.value === true,
      maxAgeMs: limit("x-max-age", ageMs),
    },
  };
}
