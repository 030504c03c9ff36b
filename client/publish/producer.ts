import { randomUUID } from "node:crypto";
import { Batcher, type Entries, listBody } from "../ground/batcher.ts";
import { blamesMessage, GlassMQError, isTopicLocked, wholeNumber } from "../ground/error.ts";
import type { Published } from "../ground/interfaces.ts";
import { topicPath } from "../ground/paths.ts";
import type { Connection } from "../http/connection.ts";

export interface ProducerOptions {
  /** Messages that may await confirmation; past it `publish` rejects with `buffer_full`. Default 100,000. */
  maxBufferedMessages?: number;
  /** The same, in characters of JSON. Default 64 Mi. */
  maxBufferedSize?: number;
}

export interface PublishOptions {
  /** Rejects when the topic is locked, instead of trying again for `retryForMs`. */
  failIfLocked?: boolean;
}

/** Gets the answers of a whole request, and the index of the caller's first. */
export type Confirm = (published: Published[], first: number) => void;
export type Reject = (error: unknown) => void;

/** The messages of one call. They are stored together or not at all. */
interface Publication extends Entries {
  deadline: number;
  failIfLocked: boolean | undefined;
  confirm: Confirm;
  reject: Reject;
}

/** Publishes in batches. Each topic has one request under way at a time, which keeps its order through retries. */
export class Producer {
  readonly #connection: Connection;
  readonly #topics = new Map<string, Batcher<Publication>>();
  readonly #maxMessages: number;
  readonly #maxSize: number;
  #messages = 0;
  #size = 0;
  #closed = false;

  constructor(connection: Connection, { maxBufferedMessages, maxBufferedSize }: ProducerOptions) {
    this.#connection = connection;
    this.#maxMessages = wholeNumber("maxBufferedMessages", maxBufferedMessages ?? 100_000, 1, 1e9);
    this.#maxSize = wholeNumber("maxBufferedSize", maxBufferedSize ?? 64 * 1024 * 1024, 1, 1e12);
  }

  /** Throws if the buffer is full; otherwise calls one of `confirm` and `reject` later. */
  add(topic: string, json: string, count: number, confirm: Confirm, reject: Reject, options?: PublishOptions): void {
    if (this.#closed) throw new GlassMQError("closed", "The client is closed.");
    if (this.#messages + count > this.#maxMessages || this.#size + json.length > this.#maxSize) {
      const cure = "Await earlier publishes, or raise maxBufferedMessages or maxBufferedSize.";
      throw new GlassMQError("buffer_full", `The buffer is full, with ${this.#messages} unconfirmed messages. ${cure}`);
    }
    const deadline = performance.now() + this.#connection.retryForMs;
    const failIfLocked = options?.failIfLocked;
    (this.#topics.get(topic) ?? this.#open(topic)).add({ json, count, deadline, failIfLocked, confirm, reject });
    this.#messages += count;
    this.#size += json.length;
  }

  /** Resolves when the topic's earlier messages have been confirmed or refused. */
  async flushEarlier(topic: string): Promise<void> {
    await this.#topics.get(topic)?.flushEarlier();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#topics.values()].map((batcher) => batcher.flush()));
  }

  #open(topic: string): Batcher<Publication> {
    const path = `${topicPath(topic)}/messages`;
    const batcher = new Batcher<Publication>(
      (batch) => this.#send(path, batch),
      () => this.#topics.delete(topic),
    );
    this.#topics.set(topic, batcher);
    return batcher;
  }

  async #send(path: string, batch: Publication[]): Promise<void> {
    const [first] = batch as [Publication];
    // A single message is sent without a list, so that a refusal names just its field.
    const body = batch.length === 1 && first.count === 1 ? first.json : listBody("messages", batch);
    const isFinal = batch.every(({ failIfLocked }) => failIfLocked) ? isTopicLocked : undefined;
    const call = { method: "POST", path, body, idempotencyKey: randomUUID(), isFinal };
    try {
      const { messages } = await this.#connection.persist<{ messages: Published[] }>(call, batch.at(-1)?.deadline);
      let next = 0;
      for (const publication of batch) {
        this.#unbuffer(publication).confirm(messages, next);
        next += publication.count;
      }
    } catch (error) {
      if (batch.length === 1 || !blamesMessage(error)) {
        for (const publication of batch) this.#unbuffer(publication).reject(error);
        return;
      }
      // Nothing was stored. Halving finds the messages at fault, and lets the others through in order.
      const half = batch.length >> 1;
      await this.#send(path, batch.slice(0, half));
      await this.#send(path, batch.slice(half));
    }
  }

  #unbuffer(publication: Publication): Publication {
    this.#messages -= publication.count;
    this.#size -= publication.json.length;
    return publication;
  }
}
