import { RULE_DEFAULTS, type RuleKind } from "../../contract/alert-kinds.ts";
import { GROUP_DEFAULTS } from "../../contract/groups.ts";
import { LIMITS } from "../../contract/limits.ts";
import { TOPIC_DEFAULTS } from "../../contract/topics.ts";
import type { Kind, Settings } from "./items.ts";

// Pausing is what someone does during an incident, and the next deploy must not undo it. So `paused` has no default.
const { paused: _, ...GROUP } = GROUP_DEFAULTS;
const DECLARED = { durable: true, autoDelete: false, arguments: {} };

/** What an item's settings are when a file leaves them out. */
export const DEFAULTS = {
  topic: { ...TOPIC_DEFAULTS, defaultQueueType: "classic" },
  policy: { applyTo: "all", priority: 0 },
  exchange: { internal: false, ...DECLARED },
  queue: DECLARED,
  group: GROUP,
  binding: { destinationType: "queue", routingKey: "", arguments: {} },
  schedule: { timeZone: "UTC", catchUp: "last" },
} satisfies Partial<Record<Kind, Settings>>;

export function ruleDefaults(kind: RuleKind): Settings {
  return { topic: null, group: null, ...RULE_DEFAULTS[kind], channels: null, enabled: true };
}

const SET_BY = {
  ttlMs: "message-ttl",
  maxLength: "max-length",
  overflow: "overflow",
  maxRetries: "delivery-limit",
  expiresAfterMs: "expires",
};

/** For the group that an AMQP queue is. A setting that one of its arguments or policies decides has no default. */
export function queueGroupDefaults(table: Settings, policy: Settings = {}): Settings {
  const defaults: Settings = { ...GROUP, maxRetries: LIMITS.maxRetries, backoff: "fixed", retryDelayMs: 0, jitter: 0 };
  for (const [field, key] of Object.entries(SET_BY)) if (`x-${key}` in table || key in policy) delete defaults[field];
  return defaults;
}
