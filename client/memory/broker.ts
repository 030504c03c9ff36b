import type { Ack, Pull } from "../../contract/consume.ts";
import type { GroupChange } from "../../contract/groups.ts";
import { LIMITS } from "../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../contract/links.ts";
import type { NewMessage, Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import type { Leased } from "../consume/channel.ts";
import type { MemoryGroup, OnDead } from "./group.ts";
import { checkLimits } from "./message.ts";
import { MemoryTopic } from "./topic.ts";

const RECEIPT_PREFIX = `${"0".repeat(14)}-`;

/** The broker's rules, on data in memory and a clock that can be moved. */
export class MemoryBroker {
  readonly topics = new Map<string, MemoryTopic>();
  /** How far the clock is ahead of the real one. */
  advancedMs = 0;
  readonly #maxBodyBytes: number;
  #lastId = 0;

  constructor(maxBodyBytes: number = LIMITS.bodyBytes) {
    this.#maxBodyBytes = maxBodyBytes;
  }

  now(): number {
    return Date.now() + this.advancedMs;
  }

  /** Does what the clock has made due. */
  runTimers(): void {
    for (const group of this.#groups()) group.trim(this.now());
  }

  /** When `runTimers` will next have work. */
  nextTimerAt(): number {
    return Math.min(...this.#groups().map((group) => group.nextExpiryAt));
  }

  /** When the next thing happens without a call. */
  nextEventAt(): number {
    const consumed = this.#groups().filter((group) => group.subscribers > 0);
    return Math.min(this.nextTimerAt(), ...consumed.map((group) => group.nextDueAt()));
  }

  isBusy(): boolean {
    this.runTimers();
    return this.#groups().some((group) => group.isBusy(this.now()));
  }

  publish(topic: string, messages: NewMessage[]): Published[] {
    for (const message of messages) checkLimits(message, this.#maxBodyBytes, this.now());
    return this.ensureTopic(topic).publish(messages, this.now());
  }

  putGroup(topicName: string, name: string, change: GroupChange): MemoryGroup {
    const topic = this.ensureTopic(topicName);
    if (change.deadLetter) this.ensureTopic(change.deadLetter.topic);
    topic.groups.get(name)?.change(change);
    return topic.groups.get(name) ?? topic.createGroup(name, change, this.#forwardDead);
  }

  pull(topic: string, name: string, { max, create }: Pull): Leased[] {
    if (create !== false && !this.topics.get(topic)?.groups.has(name)) {
      this.putGroup(topic, name, create === true ? {} : (create ?? {}));
    }
    const group = this.group(topic, name);
    group.trim(this.now());
    return group.claim(max ?? 1, this.now()).map(({ message: { fields }, attempts }) => ({
      ...structuredClone(fields),
      group: name,
      receipt: RECEIPT_PREFIX + fields.id,
      attempt: attempts,
      generation: 0,
    }));
  }

  ack(topic: string, name: string, ack: Ack): { status: "ok" | "stale" } {
    const group = this.group(topic, name);
    const delivery = group.deliveries.get(ack.receipt.slice(RECEIPT_PREFIX.length));
    if (delivery?.state !== "processing") return { status: "stale" };
    group.ack(delivery, ack, this.now());
    return { status: "ok" };
  }

  topic(name: string): MemoryTopic {
    const topic = this.topics.get(name);
    if (!topic) throw new Problem("topic_not_found", `There is no topic "${name}".`);
    return topic;
  }

  group(topic: string, name: string): MemoryGroup {
    const group = this.topic(topic).groups.get(name);
    if (!group) throw new Problem("group_not_found", `There is no group "${name}" in "${topic}".`);
    return group;
  }

  ensureTopic(name: string): MemoryTopic {
    if (!this.topics.has(name)) this.topics.set(name, new MemoryTopic(name, () => String(++this.#lastId)));
    return this.topic(name);
  }

  #groups(): MemoryGroup[] {
    return [...this.topics.values()].flatMap((topic) => [...topic.groups.values()]);
  }

  readonly #forwardDead: OnDead = ({ name, settings: { deadLetter } }, { message: { fields } }, reason) => {
    const hops = (Number(fields.headers?.[ORIGIN_HEADERS.hops]) || 0) + 1;
    if (!deadLetter || hops > LIMITS.deadLetterHops) return;
    const { data, dataBase64, contentType, key, orderKey } = fields;
    const headers = {
      ...fields.headers,
      [ORIGIN_HEADERS.id]: fields.id,
      [ORIGIN_HEADERS.topic]: fields.topic,
      [ORIGIN_HEADERS.group]: name,
      [ORIGIN_HEADERS.reason]: reason,
      [ORIGIN_HEADERS.hops]: String(hops),
    };
    const routingKey = deadLetter.routingKey ?? fields.routingKey;
    const copy = { data, dataBase64, contentType, key, orderKey, routingKey, headers };
    this.topic(deadLetter.topic).store(copy, this.now());
  };
}
