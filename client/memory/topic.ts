import type { GroupChange } from "../../contract/groups.ts";
import type { Cancel, NewMessage, Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import { missedBy } from "../../contract/routing.ts";
import { TOPIC_DEFAULTS } from "../../contract/topics.ts";
import { isoTime } from "../../contract/values.ts";
import { MemoryGroup, type OnDead } from "./group.ts";
import { dueAtOf, type MemoryDelivery, type MemoryMessage, stateOf, toMemoryMessage } from "./message.ts";

type Routing = Pick<NewMessage, "onlyGroups" | "routingKey" | "headers">;

/** Of a dedup key. */
interface FirstUse {
  message: MemoryMessage;
  groups: number;
  until: number;
}

/** One topic of the in-memory broker. */
export class MemoryTopic {
  readonly name: string;
  readonly messages: MemoryMessage[] = [];
  readonly groups = new Map<string, MemoryGroup>();
  readonly #dedupKeys = new Map<string, FirstUse>();
  readonly #newId: () => string;
  #hadGroup = false;

  constructor(name: string, newId: () => string) {
    this.name = name;
    this.#newId = newId;
  }

  /** Stores all of the messages, or none. */
  publish(messages: NewMessage[], now: number): Published[] {
    const fresh = messages.filter((message) => !this.#original(message, now));
    const unknown = messages.flatMap(({ onlyGroups }) => onlyGroups ?? []).find((name) => !this.groups.has(name));
    if (unknown) {
      throw new Problem("group_not_found", `"onlyGroups" names "${unknown}", which is not a group of "${this.name}".`);
    }
    for (const group of this.groups.values()) checkRoom(group, fresh, now);
    return messages.map((message) => this.store(message, now));
  }

  store(message: NewMessage, now: number): Published {
    const original = this.#original(message, now);
    if (original) {
      const states = this.#statesOf(original.message);
      const isCancelled =
        states.every((state) => state === "cancelled") && (original.message.withdrawn || states.length > 0);
      const answer = { id: original.message.fields.id, duplicate: true, groups: original.groups };
      return isCancelled ? { ...answer, cancelled: true } : answer;
    }
    const stored = toMemoryMessage(message, this.#newId(), this.name, now);
    const until = now + TOPIC_DEFAULTS.dedupWindowMs;
    this.messages.push(stored);
    const reached = [...this.groups.values()].filter((group) => reaches(message, group));
    if (message.dedupKey) this.#dedupKeys.set(message.dedupKey, { message: stored, groups: reached.length, until });
    for (const group of reached) group.add(stored);
    return { id: stored.fields.id, duplicate: false, groups: reached.length };
  }

  createGroup(name: string, change: GroupChange, onDead: OnDead): MemoryGroup {
    const group = new MemoryGroup(name, onDead);
    group.change(change);
    const isLasting = group.settings.expiresAfterMs === null;
    const from = change.from ?? (isLasting && !this.#hadGroup ? "earliest" : "latest");
    const since = from === "earliest" ? 0 : from === "latest" ? Infinity : from;
    for (const message of this.messages) {
      if (Date.parse(message.fields.publishedAt) >= since && reaches(message.fields, group)) group.add(message);
    }
    this.#hadGroup ||= isLasting;
    this.groups.set(name, group);
    return group;
  }

  cancel({ key, freeDedupKey }: Cancel, now: number): { cancelled: number; tooLate: number } {
    const counts = { cancelled: 0, tooLate: 0 };
    const timers: MemoryMessage[] = [];
    const messages = this.messages.filter(({ fields }) => fields.key === key);
    for (const [group, delivery] of this.deliveriesOf(messages)) {
      if (delivery.state === "waiting") {
        group.finish(delivery, "cancelled");
        if (delivery.message.dueAt > now) timers.push(delivery.message);
        counts.cancelled++;
      } else if (delivery.state !== "cancelled") counts.tooLate++;
    }
    const withdrawn = this.#hadGroup ? [] : messages.filter((message) => !message.withdrawn);
    for (const message of [...withdrawn, ...timers]) message.withdrawn = true;
    for (const message of freeDedupKey ? messages : []) {
      const { dedupKey = "" } = message.fields;
      const isCancelled = message.withdrawn || this.#statesOf(message).includes("cancelled");
      if (isCancelled && this.#dedupKeys.get(dedupKey)?.message === message) this.#dedupKeys.delete(dedupKey);
    }
    return { ...counts, cancelled: Math.max(counts.cancelled, withdrawn.length) };
  }

  reschedule(key: string, dueAt: number, now: number): { rescheduled: number; tooLate: number } {
    const counts = { rescheduled: 0, tooLate: 0 };
    const messages = this.messages.filter(({ fields }) => fields.key === key);
    const awaited = this.#hadGroup ? [] : messages.filter((message) => !message.withdrawn && message.dueAt > now);
    const moved = new Set(awaited);
    for (const [group, delivery] of this.deliveriesOf(messages)) {
      if (stateOf(delivery, now) === "scheduled") {
        // A TTL counts from when a delivery is first due.
        delivery.expiresAt += dueAt - delivery.dueAt;
        group.wait(delivery, dueAt);
        moved.add(delivery.message);
        counts.rescheduled++;
      } else if (delivery.state !== "cancelled") counts.tooLate++;
    }
    for (const message of moved) {
      message.dueAt = dueAt;
      message.fields.deliverAt &&= isoTime(dueAt);
    }
    return { ...counts, rescheduled: Math.max(counts.rescheduled, awaited.length) };
  }

  *deliveriesOf(messages: MemoryMessage[]): Generator<[MemoryGroup, MemoryDelivery]> {
    for (const group of this.groups.values()) {
      for (const { fields } of messages) {
        const delivery = group.deliveries.get(fields.id);
        if (delivery) yield [group, delivery];
      }
    }
  }

  #statesOf(message: MemoryMessage): string[] {
    return [...this.deliveriesOf([message])].map(([, { state }]) => state);
  }

  #original({ dedupKey }: NewMessage, now: number): FirstUse | undefined {
    const first = this.#dedupKeys.get(dedupKey ?? "");
    return first && first.until > now ? first : undefined;
  }
}

function reaches({ onlyGroups, routingKey, headers }: Routing, { name, settings }: MemoryGroup): boolean {
  if (onlyGroups) return onlyGroups.includes(name);
  return missedBy(settings.filter, routingKey ?? undefined, headers ?? undefined) === null;
}

function checkRoom(group: MemoryGroup, messages: NewMessage[], now: number): void {
  const { maxLength, overflow } = group.settings;
  if (maxLength === null || overflow !== "reject") return;
  const needed = messages.filter((message) => reaches(message, group) && dueAtOf(message, now) <= now).length;
  if (needed > 0 && group.pending(now).length + needed > maxLength) {
    throw new Problem("group_full", `The group "${group.name}" would be over its maxLength of ${maxLength}.`);
  }
}
