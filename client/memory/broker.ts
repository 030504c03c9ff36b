import type { Ack, Extend, Pull, ReceiptResult } from "../../contract/consume.ts";
import type { GroupChange } from "../../contract/groups.ts";
import { LIMITS } from "../../contract/limits.ts";
import { ORIGIN_HEADERS } from "../../contract/links.ts";
import type { Message, NewMessage, Published, Reschedule } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import type { Leased } from "../consume/channel.ts";
import type { DeliveryState } from "../publish/await-result.ts";
import type { MemoryGroup, OnDead } from "./group.ts";
import { checkDeliverAt, checkLimits, dueAtOf, type MemoryDelivery, stateOf } from "./message.ts";
import { MemorySchedules } from "./schedules.ts";
import { MemoryTopic } from "./topic.ts";

const RECEIPT_PREFIX = `${"0".repeat(14)}-`;

function heldBy(group: MemoryGroup, receipt: string): MemoryDelivery | undefined {
  const delivery = group.deliveries.get(receipt.slice(RECEIPT_PREFIX.length));
  return delivery?.state === "processing" ? delivery : undefined;
}

/** The broker's rules, on data in memory and a clock that can be moved. */
export class MemoryBroker {
  readonly topics = new Map<string, MemoryTopic>();
  /** How far the clock is ahead of the real one. */
  advancedMs = 0;
  readonly #schedules = new Map<MemoryTopic, MemorySchedules>();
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
    for (const schedules of this.#schedules.values()) schedules.publishDue(this.now());
    for (const group of this.#groups()) group.trim(this.now());
  }

  /** When `runTimers` will next have work. */
  nextTimerAt(): number {
    const ticks = [...this.#schedules.values()].map((schedules) => schedules.nextAt());
    return Math.min(...ticks, ...this.#groups().map((group) => group.nextExpiryAt));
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

  ack(topic: string, name: string, acks: Ack[]): ReceiptResult[] {
    const group = this.group(topic, name);
    const held = acks.map(({ receipt }) => heldBy(group, receipt));
    group.ack(
      acks.flatMap((ack, index): [MemoryDelivery, Ack][] => (held[index] ? [[held[index], ack]] : [])),
      this.now(),
    );
    return held.map((delivery) => ({ status: delivery ? "ok" : "stale" }));
  }

  /** `progress` has a value for each receipt, as the client sends it. */
  extend(topic: string, name: string, { receipts, progress }: Extend): ReceiptResult[] {
    return receipts.map((receipt, index) => {
      const delivery = heldBy(this.group(topic, name), receipt);
      if (delivery && Array.isArray(progress)) delivery.progress = progress[index] ?? delivery.progress;
      return { status: delivery ? "ok" : "stale" };
    });
  }

  reschedule(topic: string, { key, ...time }: Reschedule): { rescheduled: number; tooLate: number } {
    checkDeliverAt(time.deliverAt, this.now());
    return this.topic(topic).reschedule(key, dueAtOf(time, this.now()), this.now());
  }

  /** The message with its deliveries. Their history has only the last error. */
  getMessage(id: string): Message & { deliveries: DeliveryState[] } {
    for (const topic of this.topics.values()) {
      const message = topic.messages.findLast(({ fields }) => fields.id === id);
      if (!message) continue;
      const deliveries = [...topic.deliveriesOf([message])].map(([group, delivery]) => {
        const { attempts, deadReason = null, error, result, progress } = delivery;
        const history = error === undefined ? [] : [{ error }];
        return {
          group: group.name,
          state: stateOf(delivery, this.now()),
          attempts,
          deadReason,
          history,
          result,
          progress,
        };
      });
      return structuredClone({ ...message.fields, deliveries });
    }
    throw new Problem("message_not_found", `There is no message ${id}.`);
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

  schedulesOf(topic: MemoryTopic): MemorySchedules {
    const schedules = this.#schedules.get(topic) ?? new MemorySchedules(topic);
    this.#schedules.set(topic, schedules);
    return schedules;
  }

  ensureTopic(name: string): MemoryTopic {
    if (!this.topics.has(name)) this.topics.set(name, new MemoryTopic(name, () => String(++this.#lastId)));
    return this.topic(name);
  }

  #groups(): MemoryGroup[] {
    return [...this.topics.values()].flatMap((topic) => [...topic.groups.values()]);
  }

  readonly #forwardDead: OnDead = ({ name, settings: { deadLetter } }, { message: { fields }, deadReason = "" }) => {
    const hops = (Number(fields.headers?.[ORIGIN_HEADERS.hops]) || 0) + 1;
    if (!deadLetter || hops > LIMITS.deadLetterHops) return;
    const { data, dataBase64, contentType, key, orderKey, priority, fairKey } = fields;
    const headers = {
      ...fields.headers,
      [ORIGIN_HEADERS.id]: fields.id,
      [ORIGIN_HEADERS.topic]: fields.topic,
      [ORIGIN_HEADERS.group]: name,
      [ORIGIN_HEADERS.reason]: deadReason,
      [ORIGIN_HEADERS.hops]: String(hops),
    };
    const routingKey = deadLetter.routingKey ?? fields.routingKey;
    const copy = { data, dataBase64, contentType, key, orderKey, priority, fairKey, routingKey, headers };
    this.topic(deadLetter.topic).store(copy, this.now());
  };
}
