import { setImmediate } from "node:timers/promises";
import { LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import { GlassMQError, isPassing, LONGEST_TIMER_MS, wholeNumber } from "../ground/error.ts";
import { endsWithin, LAST_ANSWER_MS, type Stoppable } from "../ground/grace.ts";
import type {
  AttemptCounts,
  FullContext,
  Handler,
  Log,
  Publisher,
  SubscribeOptions,
  Subscription,
} from "../ground/interfaces.ts";
import { firstLine, withFields } from "../ground/log.ts";
import { Outage } from "../ground/outage.ts";
import { HandlerScope, outsideHandler } from "../ground/trace.ts";
import { Acks } from "./acks.ts";
import { Attempt, type AttemptHost } from "./attempt.ts";
import type { Channel } from "./channel.ts";
import { handle, type Outcome } from "./handle.ts";
import { Leases } from "./leases.ts";
import { Pool } from "./pool.ts";
import { ProgressReports } from "./progress.ts";
import type { Scheduled, Scheduler } from "./scheduler.ts";

/** What a consumer takes from the client that made it. */
export interface ConsumerHost {
  publisher: Publisher;
  /** What tells this broker from others: its addresses. */
  broker: readonly unknown[];
  log: Log;
  scheduler: Scheduler;
  /** What the client stops when it closes. */
  running: Set<Stoppable>;
}

/** The pull loop of one subscription. */
export class Consumer<Data> implements Subscription {
  readonly group: string;
  readonly counts: Required<AttemptCounts> = {
    succeeded: 0,
    failed: 0,
    dead: 0,
    forwarded: 0,
    duplicates: 0,
    released: 0,
  };
  readonly #channel: Channel;
  readonly #host: ConsumerHost;
  readonly #log: Log;
  readonly #pool: Pool;
  readonly #leases: Leases;
  readonly #acks: Acks;
  readonly #attemptHost: AttemptHost;
  readonly #scheduled: Scheduled;
  readonly #mostUnanswered: number;
  readonly #stopping = new AbortController();
  #onStop: (() => Promise<unknown>) | undefined;
  #pulling: Promise<void> | undefined;
  #stopped: Promise<void> | undefined;
  #wake: (() => void) | undefined;
  /** The last pause that a handler asked for. A pull from before the broker was told of it can still bring deliveries. */
  #pause: { attempt: Attempt; endsAt: number; toldAt: number } | undefined;

  constructor(
    channel: Channel,
    options: SubscribeOptions<Data>,
    handler: Handler<Data, FullContext>,
    host: ConsumerHost,
  ) {
    if (typeof handler !== "function") throw new TypeError("A subscription needs a handler, as the second argument.");
    const concurrency = wholeNumber("concurrency", options.concurrency ?? 8, 1, 10_000);
    const batchSize = wholeNumber("batchSize", options.batchSize ?? 100, 1, LIMITS.batch);
    const timeoutMs = wholeNumber("timeoutMs", options.timeoutMs ?? 5 * MINUTE_MS, 1, LONGEST_TIMER_MS);
    this.group = options.group;
    this.#channel = channel;
    this.#host = host;
    this.#log = withFields(host.log, { topic: options.topic, group: options.group });
    this.#mostUnanswered = 2 * (concurrency + batchSize);
    this.#leases = new Leases({ channel, log: this.#log, timeoutMs, onBlocked: () => host.scheduler.reportBlocked() });
    this.#acks = new Acks(channel, (attempt) => {
      this.#leases.drop(attempt);
      if (this.#pause?.attempt === attempt) this.#pause.toldAt = performance.now();
      this.#wake?.();
    });
    const progress = new ProgressReports(channel);
    this.#attemptHost = { log: this.#log, onProgress: (attempt, value) => progress.add(attempt, value) };
    const handling = { handler, options, scope: new HandlerScope(host.broker), publisher: host.publisher };
    this.#pool = new Pool({
      concurrency,
      batchSize,
      timeoutMs,
      run: (attempt) => handle(attempt, handling),
      onEnd: (attempt, outcome, now) => this.#report(attempt, outcome, now),
    });
    this.#scheduled = {
      startNext: (): boolean => {
        this.#pool.startNext();
        this.#wake?.();
        return this.#pool.canStart;
      },
      catchUp: () => Promise.all([this.#acks.flush(), this.#leases.extendDue()]),
      onBlocked: () => this.#leases.useThread(),
    };
  }

  /**
   * Resolves after the first pull. It waits for a broker that is down, and rejects if the broker refuses. `onStop` must
   * not reject.
   */
  async start(onStop?: () => Promise<unknown>): Promise<this> {
    this.#host.running.add(this);
    this.#host.scheduler.subscriptions.add(this.#scheduled);
    try {
      await new Promise<void>((started, failed) => {
        this.#pulling = outsideHandler(() => this.#pullUntilStopped(started)).catch(failed);
      });
      this.#onStop = onStop;
      return this;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async stop(graceMs?: number): Promise<void> {
    this.#stopped ??= this.#finish();
    if (await endsWithin(graceMs, this.#stopped)) return;
    this.#pool.abortRunning();
    this.#acks.stopRetrying();
    await endsWithin(LAST_ANSWER_MS, this.#stopped);
    this.#leases.stop();
  }

  async #pullUntilStopped(started: () => void): Promise<void> {
    const { signal } = this.#stopping;
    const outage = new Outage(this.#log, "pulling");
    let pulledOnce = false;
    while (!signal.aborted) {
      const max = this.#acks.unanswered > this.#mostUnanswered ? 0 : this.#pool.room;
      if (max <= 0) {
        await this.#change();
        continue;
      }
      try {
        const askedAt = performance.now();
        const { deliveries, leaseMs } = await this.#channel.pull(max, signal);
        outage.end();
        if (!pulledOnce) {
          pulledOnce = true;
          started();
          // So that `await subscribe()` returns before the first handler runs.
          await setImmediate();
        }
        const now = performance.now();
        if (deliveries.length === max) this.#pool.pullMs = now - askedAt;
        const attempts = deliveries.map((leased) => new Attempt(leased, leaseMs, now, this.#attemptHost));
        if (attempts.length > 0) this.#leases.hold(attempts);
        if (attempts.length > 0 && this.#leases.wasBlockedSince(askedAt, now)) await this.#leases.extend(attempts, now);
        this.#pool.add(attempts);
        if (this.#pause && askedAt < this.#pause.toldAt && now < this.#pause.endsAt) this.#pool.releasePrefetched();
        if (this.#pool.canStart) this.#host.scheduler.request(this.#scheduled);
        // Quick handlers finish meanwhile, and so make room for a full pull.
        await setImmediate();
      } catch (error) {
        if (!pulledOnce && !isPassing(error)) throw error;
        await outage.wait(error, signal);
      }
    }
    if (!pulledOnce) throw new GlassMQError("closed", "The client was closed before the subscription began.");
  }

  #report(attempt: Attempt, outcome: Outcome, now: number): void {
    attempt.ended = true;
    this.#acks.add(attempt, outcome);
    if (outcome.pauseMs) {
      this.#pause = { attempt, endsAt: now + outcome.pauseMs, toldAt: Number.POSITIVE_INFINITY };
      this.#pool.releasePrefetched();
    }
    this.#leases.checkForBlocking(now);
    if (this.#pool.canStart) this.#host.scheduler.request(this.#scheduled);
    this.#wake?.();
    const { counted, error } = outcome;
    if (counted) this.counts[counted]++;
    if (counted === "failed") attempt.log.warn({ error: firstLine(error) }, "the handler failed");
    else if (counted === "dead") attempt.log.error({ error: firstLine(error) }, "the message is now a dead letter");
    else if (counted === "duplicates") attempt.log.info({}, "skipped a duplicate");
  }

  /** Waits until a handler starts or ends, or acks are answered, and then lets the event loop run once. */
  async #change(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    this.#wake = undefined;
    await setImmediate();
  }

  async #finish(): Promise<void> {
    this.#stopping.abort();
    this.#pool.close();
    this.#wake?.();
    await Promise.all([this.#pulling, this.#onStop?.()]);
    while (this.#pool.running > 0) await this.#change();
    await this.#acks.flush();
    this.#leases.stop();
    this.#host.scheduler.subscriptions.delete(this.#scheduled);
    this.#host.running.delete(this);
  }
}
