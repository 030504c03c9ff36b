import { GlassMQError, isPassing, isTopicLocked, LONGEST_TIMER_MS, wholeNumber } from "../ground/error.ts";
import type { Log } from "../ground/interfaces.ts";
import { firstLine, STDERR_LOG } from "../ground/log.ts";
import { Outage, pause } from "../ground/outage.ts";
import { outsideHandler } from "../ground/trace.ts";
import {
  type Database,
  driverOf,
  inPlainSession,
  inTransaction,
  poolOf,
  query,
  quoted,
  type SqlPool,
} from "./database.ts";
import { OUTBOX_TABLE, type TableOptions } from "./outbox.ts";
import { type OutboxRow, OutboxRows } from "./outbox-rows.ts";
import { type RelayCounts, type RelayPublisher, relayBatch } from "./relay-batch.ts";

export interface RelayOptions extends TableOptions {
  /** A mysql2 pool or a Drizzle database. */
  database: Database;
  publisher: RelayPublisher;
  /** The pause when the outbox is empty. Default 100 ms. */
  pollMs?: number;
  log?: Log;
}

export interface Relay {
  readonly counts: Readonly<RelayCounts>;
  stop(): Promise<void>;
}

/** How long the oldest row may stay put before a relay stops waiting for the one that has the lock. */
const TAKE_OVER_MS = 3000;
const TOPIC_REST_MS = 2000;
const RELEASE_HELD_EVERY_MS = 1000;

/** Publishes the outbox's rows, oldest first, and removes them. Rejects if the table cannot be read. */
export async function startRelay(options: RelayOptions): Promise<Relay> {
  const relay = new OutboxRelay(options);
  await relay.start();
  return relay;
}

/** Publishes what is in the outbox now. Returns whether there was anything. */
export async function relayOnce(options: RelayOptions): Promise<boolean> {
  const relay = new OutboxRelay(options);
  await relay.drain();
  return Object.values(relay.counts).some((count) => count > 0);
}

/**
 * Relays share a lock only to save work. Two at once are safe: each publishes in id order, a row leaves the table only
 * after the broker has it, and its `dedupKey` makes the second publish a no-op.
 */
class OutboxRelay implements Relay {
  readonly counts = { published: 0, duplicates: 0, actions: 0, refused: 0 };
  readonly #pool: SqlPool;
  readonly #publisher: RelayOptions["publisher"];
  readonly #table: string;
  readonly #pollMs: number;
  readonly #log: Log;
  readonly #stopping = new AbortController();
  /** Topics that the broker refuses for now, and when to try each again. */
  readonly #resting = new Map<string, number>();
  #oldest = { id: "", since: 0 };
  #releaseHeldAt = 0;
  #running: Promise<void> | undefined;

  constructor({ database, publisher, table = OUTBOX_TABLE, pollMs = 100, log = STDERR_LOG }: RelayOptions) {
    this.#pool = poolOf(database);
    this.#publisher = publisher;
    this.#table = table;
    this.#pollMs = wholeNumber("pollMs", pollMs, 1, LONGEST_TIMER_MS);
    this.#log = log;
  }

  async start(): Promise<void> {
    await inTransaction(this.#pool, undefined, (tx) =>
      query(driverOf(tx), `SELECT 1 FROM ${quoted(this.#table)} LIMIT 0`),
    );
    this.#running = outsideHandler(() => this.#run());
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    const outage = new Outage(this.#log, "relaying");
    while (!signal.aborted) {
      try {
        await this.drain();
        outage.end();
        await pause(this.#pollMs, signal);
      } catch (error) {
        await outage.wait(error, signal);
      }
    }
  }

  async drain(): Promise<void> {
    const connection = await this.#pool.getConnection();
    try {
      await inPlainSession(connection, (plain) => this.#drainRows(new OutboxRows(plain, this.#table)));
      connection.release();
    } catch (error) {
      // Closing the connection frees the lock, whatever state it is in.
      connection.destroy();
      throw error;
    }
  }

  async #drainRows(rows: OutboxRows): Promise<void> {
    let ids = await this.#nextIds(rows);
    const hasLock = ids.length > 0 && (await rows.tryLock());
    if (hasLock || this.#isStuck(ids[0])) {
      while (ids.length > 0 && !this.#stopping.signal.aborted) {
        await this.#relay(rows, await rows.read(ids));
        ids = await this.#nextIds(rows);
      }
    }
    if (hasLock) await rows.unlock();
  }

  async #nextIds(rows: OutboxRows): Promise<string[]> {
    if (performance.now() >= this.#releaseHeldAt) {
      await rows.releaseHeld();
      this.#releaseHeldAt = performance.now() + RELEASE_HELD_EVERY_MS;
    }
    return rows.nextIds(this.#restingTopics());
  }

  #isStuck(oldestId = ""): boolean {
    if (oldestId !== this.#oldest.id) this.#oldest = { id: oldestId, since: performance.now() };
    return performance.now() - this.#oldest.since > TAKE_OVER_MS;
  }

  #restingTopics(): string[] {
    for (const [topic, until] of this.#resting) if (until <= performance.now()) this.#resting.delete(topic);
    return [...this.#resting.keys()];
  }

  async #relay(rows: OutboxRows, batch: OutboxRow[]): Promise<void> {
    for (const topic of new Set(batch.map((row) => row.topic))) {
      try {
        const ofTopic = batch.filter((row) => row.topic === topic);
        await relayBatch({ rows, publisher: this.#publisher, counts: this.counts, log: this.#log }, ofTopic);
      } catch (error) {
        if (!(error instanceof GlassMQError) || (isPassing(error) && !isTopicLocked(error))) throw error;
        this.#resting.set(topic, performance.now() + TOPIC_REST_MS);
        this.#log.warn({ topic, error: firstLine(error) }, "the broker refuses this topic's rows; trying again soon");
      }
    }
  }
}
