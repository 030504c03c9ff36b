import { LIMITS } from "../../contract/limits.ts";
import { entryIn } from "../../contract/lists.ts";
import { Problem } from "../../contract/problem.ts";
import type { DeadReason } from "../../contract/states.ts";
import { moveOpenItems } from "../../db/operations/items.ts";
import { readMessages } from "../../db/queue/messages.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Delivery } from "../../domain/delivery.ts";
import type { DeathRecord, StoredMessage } from "../../domain/message.ts";
import type { CachedTopic } from "./catalog/cache.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { blame } from "./deliveries/death.ts";
import { findConsumed } from "./deliveries/delays.ts";
import type { Forward } from "./deliveries/forwarded.ts";
import { isBounded } from "./deliveries/length-limits.ts";
import type { Transition } from "./deliveries/transition.ts";
import { routeDeadLetter, routeReturn } from "./messages/dead-letter-copy.ts";
import { budgetOf, copyOf, hopsOf } from "./messages/forwarded-copy.ts";
import { countFitting } from "./messages/response-size.ts";
import { isUnroutable, type Routed, route } from "./messages/routing.ts";
import type { MessageStore } from "./store.ts";

/** How many deliveries the later copies of one copy may create between them. */
const COPY_BUDGET = 256;
/** How many of its own copies one transaction forwards again. */
const MOST_FORWARDED_AGAIN = 1000;

/** The part of a budget for each of a message's groups that may spend one: a queue does only if no consumer ends it. */
function shareOf(budget: number, { groups, draft }: Routed): number {
  const mayDieWaiting = (group: StoredGroup): boolean =>
    (group.settings.ttlMs ?? draft.fields?.ttlMs) !== undefined || isBounded(group);
  const forwarding = groups.filter(
    (group) => group.settings.deadLetter || (group.queue?.rules.deadLetter && mayDieWaiting(group)),
  );
  return Math.floor(budget / Math.max(forwarding.length, 1));
}

/** The forwarding of one transaction. */
class Forwarding {
  private readonly t: Transition;
  private readonly catalog: Catalog;
  private readonly store: MessageStore;
  private readonly sources = new Map<string, CachedTopic | undefined>();
  private readonly targets = new Map<string, CachedTopic | undefined>();
  private readonly consumed = new Map<number, boolean>();
  private readonly firstBudgets = new Map<number, number>();
  private readonly copyIds = new Set<number>();
  private forwardedAgain = 0;

  constructor(t: Transition, catalog: Catalog, store: MessageStore) {
    this.t = t;
    this.catalog = catalog;
    this.store = store;
  }

  /** Publishes each dead delivery to its group's dead-letter topic, and archives it. */
  async forward(deaths: Forward[]): Promise<void> {
    while (deaths.length > 0) {
      const fitting = countFitting(deaths.slice(0, LIMITS.batch).map(({ delivery }) => delivery));
      await this.forwardSome(deaths.splice(0, fitting));
    }
  }

  /** Publishes a copy of each to the queue of its first death. */
  async sendBack(returns: Forward[]): Promise<void> {
    const { t } = this;
    while (returns.length > 0) {
      const some = returns.splice(0, countFitting(returns.slice(0, LIMITS.batch).map(({ delivery }) => delivery)));
      const messages = await readMessages(
        t.tx,
        some.map(({ delivery }) => delivery.messageId),
      );
      const copies: Routed[] = [];
      for (const { delivery } of some) {
        const group = t.group(delivery.groupId);
        const topic = await this.hold(group.topicName);
        const message = messages.get(delivery.messageId);
        const copy = topic && message && routeReturn(topic, message, group, t.now);
        if (!copy?.groups.length)
          throw new Problem("not_applicable", "The queue that it died in has just been deleted.");
        copies.push(copy);
      }
      const from = t.moves.length;
      await this.store.store(t, copies);
      const added = t.moves.slice(from).map(({ after }) => after as Delivery);
      for (const [index, { delivery, event }] of some.entries()) {
        const copy = added[index] as Delivery;
        event.copyId = copy.messageId;
        copy.watched = delivery.watched;
        t.record(copy, { event: "redriven", at: event.at, actor: event.actor });
      }
      moveOpenItems(
        t.tx,
        some.flatMap(({ delivery }, index) =>
          delivery.watched ? { from: delivery, to: added[index] as Delivery } : [],
        ),
      );
    }
  }

  private async hold(topicName: string): Promise<CachedTopic | undefined> {
    if (!this.targets.has(topicName)) this.targets.set(topicName, await this.catalog.hold(this.t.tx, topicName));
    return this.targets.get(topicName);
  }

  private async forwardSome(deaths: Forward[]): Promise<void> {
    const { t } = this;
    const messages = await readMessages(
      t.tx,
      deaths.map(({ delivery }) => delivery.messageId),
    );
    const copies = new Map<Forward, Routed>();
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

  /** What may descend from one death of a message that is no copy. */
  private firstBudget(topic: CachedTopic, message: StoredMessage): number {
    return entryIn(this.firstBudgets, message.id, () =>
      shareOf(LIMITS.deliveriesPerPublish, route(topic, message, this.t.now)),
    );
  }

  /** Its earlier death, unless that may have been a delay. */
  private async firstDeath(
    topic: CachedTopic,
    { fields }: StoredMessage,
    reason: DeadReason,
  ): Promise<DeathRecord["first"] | undefined> {
    const first = fields?.death?.first;
    if (!first?.expired) return first;
    const id = topic.groups.get(first.group)?.id;
    if (reason !== "expired" || id === undefined) return undefined;
    if (!this.consumed.has(id)) this.consumed.set(id, (await findConsumed(this.t.tx, [id])).has(id));
    return this.consumed.get(id) ? first : undefined;
  }

  /** With no queue to go to, or only queues in a cycle, a delivery just stays dead. */
  private async routeToExchange(message: StoredMessage, { delivery }: Forward): Promise<Routed | undefined> {
    const { t } = this;
    const group = t.group(delivery.groupId);
    const { topicName } = group;
    const topic = await this.hold(topicName);
    if (!topic) return undefined;
    const reason = delivery.deadReason ?? "rejected";
    const copy = routeDeadLetter(topic, message, group, reason, await this.firstDeath(topic, message, reason), t.now);
    if (isUnroutable(copy)) return undefined;
    // Each round that a consumer drives has a budget of its own, so it may go on for ever.
    const budget =
      reason === "rejected" || reason === "exhausted"
        ? LIMITS.deliveriesPerPublish
        : (message.fields?.forwardBudget ?? this.firstBudget(topic, message));
    const again = this.copyIds.has(message.id) && ++this.forwardedAgain > MOST_FORWARDED_AGAIN;
    if (budget < copy.groups.length || again) return void t.committed.cutLoops.add(topicName);
    const forwardBudget = shareOf(budget - copy.groups.length, copy);
    copy.draft.fields = { ...copy.draft.fields, forwardBudget };
    return copy;
  }

  /** With its target deleted, or caught in a loop, a delivery just stays dead. */
  private async routeCopy(message: StoredMessage, { delivery }: Forward): Promise<Routed | undefined> {
    const { t, catalog, sources } = this;
    const group = t.group(delivery.groupId);
    const target = await this.hold(group.settings.deadLetter?.topic ?? "");
    if (!sources.has(group.topicName)) sources.set(group.topicName, await catalog.topicWithin(t.tx, group.topicName));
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
