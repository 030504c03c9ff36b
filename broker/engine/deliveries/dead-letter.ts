import { LIMITS } from "../../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../../contract/messages.ts";
import { readMessages } from "../../../db/queue/messages.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import type { Draft } from "../../publish/draft.ts";
import { reachedGroups } from "../../publish/routing.ts";
import { type Routed, storeMessages } from "../../publish/store.ts";
import { countFitting } from "../../weight.ts";
import { type CachedTopic, catalogOf } from "../catalog/cache.ts";
import type { Death, Transition } from "./transition.ts";

function hopsOf({ fields }: StoredMessage): number {
  const hops = fields?.headers?.[ORIGIN_HEADERS.hops] ?? "";
  return /^\d+$/.test(hops) ? Number(hops) : 0;
}

function copyOf(message: StoredMessage, group: StoredGroup, reason: string): Draft {
  const { binary, contentType, headers, routingKey, orderKey } = message.fields ?? {};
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
      headers: { ...headers, ...origin },
      routingKey: group.settings.deadLetter?.routingKey ?? routingKey,
    },
  };
}

async function forward(t: Transition, deaths: Death[], targets: Map<string, CachedTopic | undefined>): Promise<void> {
  const messages = await readMessages(
    t.tx,
    deaths.map(({ delivery }) => delivery.messageId),
  );
  const copies = new Map<Death, Routed>();
  for (const death of deaths) {
    const group = t.group(death.delivery.groupId);
    const name = group.settings.deadLetter?.topic ?? "";
    if (!targets.has(name)) targets.set(name, await catalogOf(t.broker).hold(t.tx, name));
    const topic = targets.get(name);
    const message = messages.get(death.delivery.messageId);
    // With its target deleted, or caught in a loop, it just stays dead.
    if (!topic || !message || hopsOf(message) >= LIMITS.deadLetterHops) continue;
    const draft = copyOf(message, group, death.delivery.deadReason ?? "");
    copies.set(death, {
      topic,
      draft,
      groups: reachedGroups(topic, draft.fields, t.now),
      placed: { id: 0, groups: 0 },
    });
  }
  await storeMessages(t, [...copies.values()]);
  for (const [{ delivery, event }, { placed }] of copies) {
    event.copyId = placed.id;
    delivery.archivedAt = delivery.changedAt;
  }
}

/** Publishes each dead delivery to its group's dead-letter topic, and archives it. */
export async function forwardDead(t: Transition, deaths: Death[]): Promise<void> {
  const targets = new Map<string, CachedTopic | undefined>();
  while (deaths.length > 0) {
    await forward(
      t,
      deaths.splice(0, countFitting(deaths.slice(0, LIMITS.batch).map(({ delivery }) => delivery))),
      targets,
    );
  }
}
