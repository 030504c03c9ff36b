import { LIMITS } from "../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../contract/links.ts";
import { readMessages } from "../../db/queue/messages.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { StoredMessage } from "../../domain/message.ts";
import type { CachedTopic } from "./catalog/cache.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { blame } from "./deliveries/death.ts";
import type { Death, Transition } from "./deliveries/transition.ts";
import { routeDeadLetter } from "./messages/dead-letter-copy.ts";
import type { Draft } from "./messages/draft.ts";
import { countFitting } from "./messages/response-size.ts";
import { isUnroutable, type Routed, reachedGroups, route } from "./messages/routing.ts";
import type { MessageStore } from "./store.ts";

/** How many deliveries the later copies of one copy may create between them. */
const COPY_BUDGET = 256;
/** How many of its own copies one transaction forwards again. */
const MOST_FORWARDED_AGAIN = 1000;

function hopsOf({ fields }: StoredMessage): number {
  const hops = fields?.headers?.[ORIGIN_HEADERS.hops] ?? "";
  return /^\d+$/.test(hops) ? Number(hops) : 0;
}

function copyOf(message: StoredMessage, group: StoredGroup, reason: string): Draft {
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
function budgetOf(message: StoredMessage, source: CachedTopic | undefined, now: number): number {
  const forwarding = source
    ? reachedGroups(source, message.fields, now).filter(({ settings }) => settings.deadLetter)
    : [];
  return Math.floor((message.fields?.forwardBudget ?? LIMITS.deliveriesPerPublish) / Math.max(forwarding.length, 1));
}

/** The forwarding of one transaction. */
class Forwarding {
  private readonly t: Transition;
  private readonly catalog: Catalog;
  private readonly store: MessageStore;
  private readonly sources = new Map<string, CachedTopic | undefined>();
  private readonly targets = new Map<string, CachedTopic | undefined>();
  private readonly copyIds = new Set<number>();
  private forwardedAgain = 0;

  constructor(t: Transition, catalog: Catalog, store: MessageStore) {
    this.t = t;
    this.catalog = catalog;
    this.store = store;
  }

  /** Publishes each dead delivery to its group's dead-letter topic, and archives it. */
  async forward(deaths: Death[]): Promise<void> {
    while (deaths.length > 0) {
      const fitting = countFitting(deaths.slice(0, LIMITS.batch).map(({ delivery }) => delivery));
      await this.forwardSome(deaths.splice(0, fitting));
    }
  }

  private async forwardSome(deaths: Death[]): Promise<void> {
    const { t } = this;
    const messages = await readMessages(
      t.tx,
      deaths.map(({ delivery }) => delivery.messageId),
    );
    const copies = new Map<Death, Routed>();
    for (const death of deaths) {
      const message = messages.get(death.delivery.messageId);
      const { delivery } = death;
      const group = t.group(delivery.groupId);
      const copy =
        message &&
        (await (group.settings.deadLetter ? this.routeCopy(message, death) : this.routeToExchange(message, death)));
      if (copy) copies.set(death, copy);
      else if (delivery.deadReason === "expired" && delivery.fingerprint === null) blame(t, delivery, "expired");
    }
    await this.store.store(t, [...copies.values()]);
    for (const [{ delivery, event }, { placed }] of copies) {
      this.copyIds.add(placed.id);
      event.copyId = placed.id;
      delivery.archivedAt = delivery.changedAt;
    }
  }

  /** With no queue to go to, or only queues in a cycle, a delivery just stays dead. */
  private async routeToExchange(message: StoredMessage, { delivery }: Death): Promise<Routed | undefined> {
    const { t, catalog, targets } = this;
    const group = t.group(delivery.groupId);
    const { topicName } = group;
    if (!targets.has(topicName)) targets.set(topicName, await catalog.hold(t.tx, topicName));
    const topic = targets.get(topicName);
    const copy = topic && routeDeadLetter(topic, message, group, delivery.deadReason ?? "rejected", t.now);
    if (!copy || isUnroutable(copy)) return undefined;
    // Each round that a consumer's rejection drives has a budget of its own, so it may go on for ever.
    const budget =
      (delivery.deadReason !== "rejected" ? message.fields?.forwardBudget : undefined) ?? LIMITS.deliveriesPerPublish;
    const again = this.copyIds.has(message.id) && ++this.forwardedAgain > MOST_FORWARDED_AGAIN;
    if (budget < copy.groups.length || again) return void t.committed.cutLoops.add(topicName);
    const forwarding = copy.groups.filter(({ queue, settings }) => queue?.rules.deadLetter || settings.deadLetter);
    const forwardBudget = Math.floor((budget - copy.groups.length) / Math.max(forwarding.length, 1));
    copy.draft.fields = { ...copy.draft.fields, forwardBudget };
    return copy;
  }

  /** With its target deleted, or caught in a loop, a delivery just stays dead. */
  private async routeCopy(message: StoredMessage, { delivery }: Death): Promise<Routed | undefined> {
    const { t, catalog, sources, targets } = this;
    const group = t.group(delivery.groupId);
    const name = group.settings.deadLetter?.topic ?? "";
    if (!targets.has(name)) targets.set(name, await catalog.hold(t.tx, name));
    if (!sources.has(group.topicName)) sources.set(group.topicName, await catalog.topicWithin(t.tx, group.topicName));
    const target = targets.get(name);
    if (!target) return undefined;
    const draft = copyOf(message, group, delivery.deadReason ?? "");
    const copy = route(target, draft, t.now);
    const left = budgetOf(message, sources.get(group.topicName), t.now) - Math.max(copy.groups.length, 1);
    const again = this.copyIds.has(message.id) && ++this.forwardedAgain > MOST_FORWARDED_AGAIN;
    if (left < 0 || again || hopsOf(message) >= LIMITS.deadLetterHops) {
      t.committed.cutLoops.add(group.topicName);
      return undefined;
    }
    draft.fields = { ...draft.fields, forwardBudget: Math.min(left, COPY_BUDGET) };
    return copy;
  }
}

/** Forwards dead letters inside the transaction in which they die. */
export class DeadLetters {
  private readonly catalog: Catalog;
  private readonly store: MessageStore;

  constructor(catalog: Catalog, store: MessageStore) {
    this.catalog = catalog;
    this.store = store;
  }

  within(t: Transition): Forwarding {
    return new Forwarding(t, this.catalog, this.store);
  }
}
