import { LIMITS } from "../contract/limits.ts";
import { API_PREFIX } from "../contract/route.ts";
import { type BroadcastOptions, ownGroup } from "./consume/broadcast.ts";
import type { Channel } from "./consume/channel.ts";
import { Consumer, type ConsumerHost } from "./consume/consumer.ts";
import { Scheduler } from "./consume/scheduler.ts";
import type { Call } from "./ground/call.ts";
import type {
  Cancelled,
  GroupSettings,
  Handler,
  Log,
  NewMessage,
  Published,
  Publisher,
  SubscribeOptions,
  Subscriber,
  Subscription,
} from "./ground/interfaces.ts";
import { groupPath, topicPath } from "./ground/paths.ts";
import { traced } from "./ground/trace.ts";
import { toWire } from "./publish/encode.ts";
import type { Confirm, Reject } from "./publish/producer.ts";

/** The calls that `GlassMQ` and `InMemoryQueue` share. The two differ only in how they reach their broker. */
export abstract class BaseClient implements Publisher, Subscriber {
  protected readonly host: ConsumerHost;
  readonly #traceparent: (() => string | undefined) | undefined;

  constructor(broker: readonly unknown[], log: Log, traceparent?: () => string | undefined) {
    this.host = { publisher: this, broker, log, scheduler: new Scheduler(), running: new Set() };
    this.#traceparent = traceparent;
  }

  /** Stores `count` messages, which `json` lists with commas between them. */
  protected abstract store(topic: string, json: string, count: number, confirm: Confirm, reject: Reject): void;
  protected abstract send<Answer>(call: Call, safeToRepeat: boolean): Promise<Answer>;
  protected abstract channel(options: SubscribeOptions<unknown>): Channel;

  publish(topic: string, message: NewMessage): Promise<Published> {
    return new Promise((resolve, reject) => {
      this.store(topic, this.#encode(message), 1, (all, first) => resolve(all[first] as Published), reject);
    });
  }

  /** Stores all of up to 1,000 messages, or none. */
  publishAll(topic: string, messages: NewMessage[]): Promise<Published[]> {
    return new Promise((resolve, reject) => {
      const count = messages.length;
      if (count > LIMITS.batch) throw new RangeError(`publishAll takes ${LIMITS.batch} messages, not ${count}.`);
      if (count === 0) return resolve([]);
      const json = messages.map((message) => this.#encode(message)).join();
      this.store(topic, json, count, (all, first) => resolve(all.slice(first, first + count)), reject);
    });
  }

  /** Withdraws what still waits under a key, such as the timer of an order that was paid. */
  async cancel(topic: string, key: string): Promise<Cancelled> {
    return this.send({ method: "POST", path: `${topicPath(topic)}/cancel`, body: JSON.stringify({ key }) }, true);
  }

  async subscribe<Data = unknown>(options: SubscribeOptions<Data>, handler: Handler<Data>): Promise<Subscription> {
    return new Consumer(this.channel(options), options, handler, this.host).start();
  }

  /** Gives every message published from now on to every instance that calls this. */
  broadcast<Data = unknown>(options: BroadcastOptions<Data>, handler: Handler<Data>): Promise<Subscription> {
    return this.subscribe(ownGroup(options), handler);
  }

  /** Creates a group, or changes the settings given. */
  async putGroup(topic: string, group: string, settings: GroupSettings = {}): Promise<void> {
    await this.send({ method: "PUT", path: groupPath(topic, group), body: JSON.stringify(settings) }, true);
  }

  /** Calls any route of the HTTP API, by its path below `/api/v1`. A POST is tried only once. */
  request<Answer = unknown>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, body?: object): Promise<Answer> {
    return this.send({ method, path: API_PREFIX + path, body: body && JSON.stringify(body) }, method !== "POST");
  }

  protected async stopAll(graceMs?: number): Promise<void> {
    await Promise.all([...this.host.running].map((running) => running.stop(graceMs)));
  }

  #encode(message: NewMessage): string {
    return JSON.stringify(toWire(traced(message, this.#traceparent?.(), this.host.broker)));
  }
}
