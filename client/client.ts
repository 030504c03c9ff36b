import { hostname } from "node:os";
import { BaseClient, type Sending } from "./base-client.ts";
import { type Channel, type ConsumerName, httpChannel } from "./consume/channel.ts";
import type { Call } from "./ground/call.ts";
import { GlassMQError } from "./ground/error.ts";
import { endsWithin, LAST_ANSWER_MS } from "./ground/grace.ts";
import type { Log, SubscribeOptions } from "./ground/interfaces.ts";
import { STDERR_LOG } from "./ground/log.ts";
import { Connection, type ConnectionOptions } from "./http/connection.ts";
import { type Confirm, Producer, type ProducerOptions, type PublishOptions, type Reject } from "./publish/producer.ts";
import type { ReadOptions, StreamHandler } from "./stream/partition-reader.ts";
import { readStream, type StreamReader } from "./stream/reader.ts";

export interface ClientOptions extends ConnectionOptions, ProducerOptions {
  /** How this process appears in the console. Default `HOST-PID`. */
  consumer?: string;
  /** The application's version, by which the console compares failure rates. */
  version?: string;
  /** Default: lines on standard error. */
  log?: Log;
  /** Gives the W3C `traceparent` of the present span, to be sent with each message. */
  traceparent?: () => string | undefined;
}

/** A client of a GlassMQ broker. One serves a whole process; it connects when first used. */
export class GlassMQ extends BaseClient {
  readonly #connection: Connection;
  readonly #producer: Producer;
  readonly #name: ConsumerName;
  /** The calls that `close` waits for, besides publishes. */
  readonly #calls = new Set<Promise<unknown>>();
  #closed = false;

  constructor(options: ClientOptions = {}) {
    const connection = new Connection(options);
    super(connection.origins, options.log ?? STDERR_LOG, options.traceparent);
    this.#connection = connection;
    this.#producer = new Producer(this.#connection, options);
    this.#name = { consumer: options.consumer ?? `${hostname()}-${process.pid}`, version: options.version };
  }

  /** Reads a stream topic by offset. */
  async read<Data = unknown>(options: ReadOptions<Data>, handler: StreamHandler<Data>): Promise<StreamReader> {
    this.#assertOpen();
    return readStream(this.#connection, options, handler, this.host);
  }

  /**
   * Stops every subscription and reader, waits for what was published, and closes the connections. After `graceMs` it
   * aborts handlers, retries nothing, and waits only while the broker keeps answering.
   */
  async close(graceMs?: number): Promise<void> {
    this.#closed = true;
    const finished = this.#finish(graceMs);
    if (!(await endsWithin(graceMs, finished))) {
      this.#connection.stopRetrying();
      for (let seen = this.#connection.answered; !(await endsWithin(LAST_ANSWER_MS, finished)); ) {
        if (seen === this.#connection.answered) this.#connection.abort();
        seen = this.#connection.answered;
      }
    }
    this.#connection.close();
  }

  protected store(
    topic: string,
    json: string,
    count: number,
    confirm: Confirm,
    reject: Reject,
    options?: PublishOptions,
  ): void {
    this.#producer.add(topic, json, count, confirm, reject, options);
  }

  protected send<Answer>(call: Call, { once, afterTopic, deadline }: Sending = {}): Promise<Answer> {
    const start = (): Promise<Answer> =>
      once ? this.#connection.send(call) : this.#connection.persist(call, deadline);
    const answer = afterTopic === undefined ? start() : this.#producer.flushEarlier(afterTopic).then(start);
    this.#calls.add(answer);
    return answer.finally(() => this.#calls.delete(answer));
  }

  protected channel(options: SubscribeOptions<unknown>): Channel {
    this.#assertOpen();
    return httpChannel(this.#connection, options, this.#name);
  }

  async #finish(graceMs: number | undefined): Promise<void> {
    await this.stopAll(graceMs);
    await Promise.allSettled([this.#producer.close(), ...this.#calls]);
  }

  #assertOpen(): void {
    if (this.#closed) throw new GlassMQError("closed", "The client is closed.");
  }
}
