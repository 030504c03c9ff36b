import { clearTimeout, setTimeout } from "node:timers";
import { setImmediate } from "node:timers/promises";
import { HOUR_MS, LIMITS } from "../contract/limits.ts";
import { BaseClient } from "./base-client.ts";
import type { Channel, Pulled } from "./consume/channel.ts";
import { decode } from "./consume/decode.ts";
import { listBody } from "./ground/batcher.ts";
import type { Call } from "./ground/call.ts";
import { GlassMQError, wholeNumber } from "./ground/error.ts";
import type { Log, Message, Published, SubscribeOptions } from "./ground/interfaces.ts";
import { SILENT_LOG } from "./ground/log.ts";
import { groupPath, topicPath } from "./ground/paths.ts";
import { createMemoryApi, type MemoryApi } from "./memory/api.ts";
import { type AnswerStatement, InMemoryDatabase } from "./memory/database.ts";
import { allFinished, type DeliveryState } from "./publish/await-result.ts";
import type { Confirm } from "./publish/producer.ts";
import { isAction, runAction } from "./sql/outbox-actions.ts";
import { messageOf, type OutboxRow } from "./sql/outbox-rows.ts";
import { type RelayOptions, relayOnce } from "./sql/relay.ts";

export interface InMemoryOptions {
  log?: Log;
  /** The broker's limit. Default 1 MiB. */
  maxBodyBytes?: number;
  /** An outbox in a real database, which `drain` and `advance` then relay. */
  outbox?: Pick<RelayOptions, "database" | "table">;
}

/** A queue inside the process, for an application's unit tests. Its handlers are run by the real client's consumer. */
export class InMemoryQueue extends BaseClient {
  readonly #api: MemoryApi;
  readonly #outbox: InMemoryOptions["outbox"];
  readonly #waiters = new Set<() => void>();

  constructor({ log = SILENT_LOG, maxBodyBytes, outbox }: InMemoryOptions = {}) {
    super([Symbol()], log);
    this.#api = createMemoryApi(maxBodyBytes);
    this.#outbox = outbox;
  }

  /** A stand-in for the application's database, for `enqueue` and `idempotent`. A commit publishes to this queue. */
  database(answer: AnswerStatement = () => undefined): InMemoryDatabase {
    return new InMemoryDatabase((rows) => this.#relay(rows), answer);
  }

  /** Resolves when everything that is due has been handled, including what those handlers published. */
  async drain(): Promise<void> {
    do {
      while (this.#api.broker.isBusy()) await this.#change(HOUR_MS);
    } while (this.#outbox && (await relayOnce({ ...this.#outbox, publisher: this, log: this.host.log })));
  }

  /** Moves the clock ahead. It stops at each moment when something falls due, and drains there. */
  async advance(ms: number): Promise<void> {
    const { broker } = this.#api;
    let leftMs = wholeNumber("ms", Math.ceil(ms), 0, Number.MAX_SAFE_INTEGER);
    await this.drain();
    while (leftMs > 0) {
      const stepMs = Math.min(Math.max(broker.nextEventAt() - broker.now(), 0), leftMs);
      broker.advancedMs += stepMs;
      leftMs -= stepMs;
      this.#wake();
      await this.drain();
    }
  }

  /** Every message that the topic has stored. */
  published<Data = unknown>(topic: string): Message<Data>[] {
    const messages = this.#api.broker.topics.get(topic)?.messages ?? [];
    return messages.map(({ fields }) => decode(fields) as Message<Data>);
  }

  /** A group's dead letters, with their last errors. */
  deadLetters(topic: string, group: string): { id: string; key?: string; error?: string; cause?: string }[] {
    this.#api.broker.runTimers();
    const dead = this.#api.broker.topics.get(topic)?.groups.get(group)?.dead ?? [];
    return dead.map(({ message: { fields }, error, cause }) => ({ id: fields.id, key: fields.key, error, cause }));
  }

  close(graceMs?: number): Promise<void> {
    return this.stopAll(graceMs);
  }

  protected store(topic: string, json: string, count: number, confirm: Confirm): void {
    const body = count === 1 ? json : listBody("messages", [{ json, count }]);
    const { messages } = this.#call<{ messages: Published[] }>({
      method: "POST",
      path: `${topicPath(topic)}/messages`,
      body,
    });
    this.#wake();
    confirm(messages, 0);
  }

  protected async send<Answer>(call: Call): Promise<Answer> {
    const answer = this.#call<Answer>(call);
    if (call.method !== "GET") this.#wake();
    // Only the wait for a result has a `waitMs`.
    if (!call.waitMs || allFinished((answer as { deliveries: DeliveryState[] }).deliveries)) return answer;
    const wake = (): void => this.#wake();
    call.signal?.addEventListener("abort", wake);
    await this.#change(Math.min(call.waitMs, this.#api.broker.nextTimerAt() - this.#api.broker.now()));
    call.signal?.removeEventListener("abort", wake);
    return this.#call(call);
  }

  protected channel({ topic, group, leaseMs, create }: SubscribeOptions<unknown>): Channel {
    const { broker } = this.#api;
    const path = groupPath(topic, group);
    let isFirst = true;
    return {
      pull: async (max, stop): Promise<Pulled> => {
        if (!isFirst)
          await this.#change(Math.min(broker.group(topic, group).nextDueAt(), broker.nextTimerAt()) - broker.now());
        if (stop.aborted) return { deliveries: [], leaseMs: LIMITS.maxLeaseMs };
        const body = JSON.stringify({ max, leaseMs, create });
        const { deliveries } = this.#call<Pulled>({ method: "POST", path: `${path}/pull`, body });
        if (isFirst) this.#join(broker.group(topic, group), stop);
        isFirst = false;
        return { deliveries, leaseMs: LIMITS.maxLeaseMs };
      },
      ack: (acks) => this.send({ method: "POST", path: `${path}/ack`, body: listBody("acks", acks) }),
      extend: (receipts, _, progress) =>
        this.send({ method: "POST", path: `${path}/extend`, body: JSON.stringify({ receipts, progress }) }),
      extendInThread(): void {},
    };
  }

  #call<Answer>(call: Call): Answer {
    const reply = this.#api.call(call);
    if ("answer" in reply) return reply.answer as Answer;
    const { problem } = reply;
    throw new GlassMQError(problem.code, problem.detail, { status: problem.status, problem });
  }

  async #relay(rows: OutboxRow[]): Promise<void> {
    for (const row of rows) await (isAction(row) ? runAction(this, row) : this.publish(row.topic, messageOf(row)));
  }

  #join(group: { subscribers: number }, stop: AbortSignal): void {
    group.subscribers++;
    stop.addEventListener("abort", () => {
      group.subscribers--;
      this.#wake();
    });
  }

  /** Waits for any change in the queue, but no longer than `ms`. */
  #change(ms: number): Promise<void> {
    if (ms <= 0) return setImmediate().then(() => this.#wake());
    return new Promise((resolve) => {
      const waiter = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        resolve();
      };
      const timer = setTimeout(() => this.#wake(), Math.min(ms, HOUR_MS));
      this.#waiters.add(waiter);
    });
  }

  #wake(): void {
    for (const waiter of this.#waiters) waiter();
  }
}
