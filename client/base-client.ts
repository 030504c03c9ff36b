import { randomUUID } from "node:crypto";
import { LIMITS } from "../contract/limits.ts";
import { API_PREFIX } from "../contract/route.ts";
import { type BroadcastOptions, leaving, ownGroup } from "./consume/broadcast.ts";
import type { Channel } from "./consume/channel.ts";
import { Consumer, type ConsumerHost } from "./consume/consumer.ts";
import { Scheduler } from "./consume/scheduler.ts";
import type { Call } from "./ground/call.ts";
import { hasCode } from "./ground/error.ts";
import type {
  Cancelled,
  CancelOptions,
  FullContext,
  GroupSettings,
  Handler,
  Log,
  NewMessage,
  Published,
  Publisher,
  Rescheduled,
  RescheduleOptions,
  SubscribeOptions,
  Subscriber,
  Subscription,
} from "./ground/interfaces.ts";
import { groupPath, schedulePath, topicPath } from "./ground/paths.ts";
import type { Schedule, ScheduleSettings } from "./ground/schedules.ts";
import { traced } from "./ground/trace.ts";
import type { Finished, WaitOptions } from "./publish/await-result.ts";
import { toWire, withSoundNumbers } from "./publish/encode.ts";
import type { Confirm, PublishOptions, Reject } from "./publish/producer.ts";
import { Wait } from "./publish/wait.ts";

export interface Sending {
  /** It is not safe to repeat. */
  once?: boolean;
  /** It must not overtake earlier publishes to this topic. */
  afterTopic?: string;
  /** When to stop retrying, by `performance.now()`. */
  deadline?: number;
}

/** The calls that `GlassMQ` and `InMemoryQueue` share. The two differ only in how they reach their broker. */
export abstract class BaseClient implements Publisher, Subscriber {
  protected readonly host: ConsumerHost;
  readonly #traceparent: (() => string | undefined) | undefined;
  readonly #waits = new Set<Wait>();

  constructor(broker: readonly unknown[], log: Log, traceparent?: () => string | undefined) {
    this.host = { publisher: this, broker, log, scheduler: new Scheduler(), running: new Set() };
    this.#traceparent = traceparent;
  }

  /** Stores `count` messages, which `json` lists with commas between them. */
  protected abstract store(
    topic: string,
    json: string,
    count: number,
    confirm: Confirm,
    reject: Reject,
    options?: PublishOptions,
  ): void;
  protected abstract send<Answer>(call: Call, sending?: Sending): Promise<Answer>;
  protected abstract channel(options: SubscribeOptions<unknown>): Channel;

  publish(topic: string, message: NewMessage): Promise<Published> {
    return new Promise((resolve, reject) => {
      this.store(topic, this.#encode(message), 1, (all, first) => resolve(all[first] as Published), reject);
    });
  }

  /** Stores all of up to 1,000 messages, or none. */
  publishAll(topic: string, messages: NewMessage[], options?: PublishOptions): Promise<Published[]> {
    return new Promise((resolve, reject) => {
      const count = messages.length;
      if (count > LIMITS.batch) throw new RangeError(`publishAll takes ${LIMITS.batch} messages, not ${count}.`);
      if (count === 0) return resolve([]);
      const json = messages.map((message) => this.#encode(message)).join();
      this.store(topic, json, count, (all, first) => resolve(all.slice(first, first + count)), reject, options);
    });
  }

  /** Publishes, and resolves once the message has succeeded, to what its handler gave to `succeed`. */
  publishAndWait<Result = unknown>(
    topic: string,
    message: NewMessage,
    options: WaitOptions = {},
  ): Promise<Finished<Result>> {
    return this.#wait(async () => (await this.publish(topic, message)).id, options);
  }

  /** The same for a message that is already published. */
  waitFor<Result = unknown>(id: string, options: WaitOptions = {}): Promise<Finished<Result>> {
    return this.#wait(() => id, options);
  }

  /** Withdraws what still waits under a key, such as the timer of an order that was paid. */
  cancel(topic: string, key: string, options: CancelOptions = {}): Promise<Cancelled> {
    return this.#actOnKey("cancel", topic, key, options);
  }

  /** Moves what is scheduled under a key to another time. */
  async reschedule(topic: string, key: string, options: RescheduleOptions): Promise<Rescheduled> {
    return this.#actOnKey("reschedule", topic, key, withSoundNumbers(options));
  }

  async subscribe<Data = unknown>(
    options: SubscribeOptions<Data>,
    handler: Handler<Data, FullContext>,
  ): Promise<Subscription> {
    return new Consumer(this.channel(options), options, handler, this.host).start();
  }

  /** Gives every message published from now on to every instance that calls this. */
  async broadcast<Data = unknown>(
    options: BroadcastOptions<Data>,
    handler: Handler<Data, FullContext>,
  ): Promise<Subscription> {
    const own = ownGroup(options);
    const leave = (): Promise<unknown> => this.send(leaving(own), { once: true }).catch(() => {});
    return new Consumer(this.channel(own), own, handler, this.host).start(leave);
  }

  /** Creates a group, or changes the settings given. */
  async putGroup(topic: string, group: string, settings: GroupSettings = {}): Promise<void> {
    await this.send({ method: "PUT", path: groupPath(topic, group), body: JSON.stringify(settings) });
  }

  /** Creates a schedule, or changes the settings given. Calling it at every start changes nothing, and skips no tick. */
  async putSchedule(topic: string, name: string, { message, ...settings }: ScheduleSettings): Promise<Schedule> {
    const body = JSON.stringify({ ...settings, message: message && toWire(message) });
    return this.send({ method: "PUT", path: schedulePath(topic, name), body });
  }

  async getSchedule(topic: string, name: string): Promise<Schedule> {
    return this.send({ method: "GET", path: schedulePath(topic, name) });
  }

  /** Publishes a schedule's message now. It is tried only once. */
  async runSchedule(topic: string, name: string): Promise<Published> {
    return this.send({ method: "POST", path: `${schedulePath(topic, name)}/run` }, { once: true });
  }

  /** Resolves to false if there was none. */
  async deleteSchedule(topic: string, name: string): Promise<boolean> {
    return this.send({ method: "DELETE", path: schedulePath(topic, name) }).then(
      () => true,
      (error) => (hasCode(error, "not_found") || hasCode(error, "topic_not_found") ? false : Promise.reject(error)),
    );
  }

  /** Calls any route of the HTTP API, by its path below `/api/v1`. A POST is tried only once. */
  request<Answer = unknown>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, body?: object): Promise<Answer> {
    return this.send(
      { method, path: API_PREFIX + path, body: body && JSON.stringify(body) },
      { once: method === "POST" },
    );
  }

  protected async stopAll(graceMs?: number): Promise<void> {
    await Promise.all([...this.host.running].map((running) => running.stop(graceMs)));
    for (const wait of this.#waits) wait.close();
  }

  async #wait<Result>(findId: () => string | Promise<string>, options: WaitOptions): Promise<Finished<Result>> {
    const wait = new Wait(options);
    this.#waits.add(wait);
    try {
      return await wait.run(findId, (call, deadline) => this.send(call, { deadline }));
    } finally {
      this.#waits.delete(wait);
    }
  }

  async #actOnKey<Answer>(
    action: string,
    topic: string,
    key: string,
    options: CancelOptions | RescheduleOptions,
  ): Promise<Answer> {
    const { idempotencyKey = randomUUID(), ...fields } = options;
    const call = {
      method: "POST",
      path: `${topicPath(topic)}/${action}`,
      body: JSON.stringify({ key, ...fields }),
      idempotencyKey,
    };
    return this.send(call, { afterTopic: topic });
  }

  #encode(message: NewMessage): string {
    return JSON.stringify(toWire(traced(message, this.#traceparent?.(), this.host.broker)));
  }
}
