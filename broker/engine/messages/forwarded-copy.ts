import { LIMITS } from "../../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../../contract/links.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import type { CachedTopic } from "../catalog/cache.ts";
import type { Draft } from "./draft.ts";
import { reachedGroups } from "./routing.ts";

export function hopsOf({ fields }: StoredMessage): number {
  const hops = fields?.headers?.[ORIGIN_HEADERS.hops] ?? "";
  return /^\d+$/.test(hops) ? Number(hops) : 0;
}

/** What a group's dead-letter topic gets. */
export function copyOf(message: StoredMessage, group: StoredGroup, reason: string): Draft {
  const { binary, contentType, headers, routingKey, orderKey, priority, fairKey } = message.fields ?? {};
  const origin = {
    [ORIGIN_HEADERS.id]: String(message.id),
    [ORIGIN_HEADERS.topic]: group.topicName,
    [ORIGIN_HEADERS.group]: group.name,
    [ORIGIN_HEADERS.reason]: reason,
    [ORIGIN_HEADERS.hops]: String(hopsOf(message) + 1),
  };
  return {
    body: binary ? message.body : message.body.toString(),
    size: message.size,
    key: message.key,
    fields: {
      binary,
      contentType,
      orderKey,
      priority,
      fairKey,
      headers: { ...headers, ...origin },
      routingKey: group.settings.deadLetter?.routingKey ?? routingKey,
    },
  };
}

/**
 * How many deliveries may descend from one death of this message. Its budget is shared among those of its groups that
 * forward, so the work that one publish causes is bounded however groups and topics are joined.
 */
export function budgetOf(message: StoredMessage, source: CachedTopic | undefined, now: number): number {
  const forwarding = source
    ? reachedGroups(source, message.fields, now).filter(({ settings }) => settings.deadLetter)
    : [];
  return Math.floor((message.fields?.forwardBudget ?? LIMITS.deliveriesPerPublish) / Math.max(forwarding.length, 1));
}
