import { LIMITS } from "../../contract/limits.ts";
import { chunked, groupedBy } from "../../contract/lists.ts";
import type { Log } from "../ground/interfaces.ts";
import { firstLine } from "../ground/log.ts";
import type { Attempt } from "./attempt.ts";
import type { Channel, Extension } from "./channel.ts";

export interface LeaseOptions {
  channel: Channel;
  log: Log;
  /** How long a handler may run, and so how long a blocked process may keep its leases. */
  timeoutMs: number;
  /** Called when the event loop is found to have been blocked. */
  onBlocked(): void;
}

/**
 * Keeps leases alive from the pull until the ack is answered. Each is extended after a third of its time, which leaves
 * room for an extension that fails.
 */
export class Leases {
  readonly #options: LeaseOptions;
  readonly #held = new Set<Attempt>();
  #leaseMs = 0;
  #timer: NodeJS.Timeout | undefined;
  #checkedAt = 0;
  #blockedAt = 0;
  #failing = false;
  #usesThread = false;
  #stopped = false;

  constructor(options: LeaseOptions) {
    this.#options = options;
  }

  hold(attempts: Attempt[]): void {
    if (this.#stopped) return;
    for (const attempt of attempts) this.#held.add(attempt);
    // After a group's lease has changed, they have leases of two lengths. The shorter sets the pace.
    let leaseMs = Number.POSITIVE_INFINITY;
    for (const attempt of this.#held) leaseMs = Math.min(leaseMs, attempt.leaseMs);
    if (leaseMs !== this.#leaseMs) {
      this.#leaseMs = leaseMs;
      this.#checkedAt = performance.now();
      clearInterval(this.#timer);
      this.#timer = setInterval(() => void this.extendDue(), leaseMs / 6);
    }
    this.#updateThread();
  }

  drop(attempt: Attempt): void {
    this.#held.delete(attempt);
  }

  /** If the timer is late by a whole period, something has blocked the event loop. */
  checkForBlocking(now: number): void {
    if (this.#timer === undefined || now - this.#checkedAt <= this.#leaseMs / 3) return;
    this.#blockedAt = now;
    if (!this.#usesThread && this.#held.size > 0) this.#options.onBlocked();
  }

  /** Whether the event loop has been blocked since then, so that the answer to a pull may have lain unread. */
  wasBlockedSince(time: number, now: number): boolean {
    this.checkForBlocking(now);
    return this.#blockedAt > time;
  }

  /** From now on another thread extends the leases too. That costs memory, so it waits until blocking is seen. */
  useThread(): void {
    this.#usesThread = true;
    this.#updateThread();
  }

  async extendDue(): Promise<void> {
    const now = performance.now();
    this.checkForBlocking(now);
    this.#checkedAt = now;
    this.#updateThread();
    const due = [...this.#held].filter(({ renewedAt, leaseMs }) => now - renewedAt >= leaseMs / 3);
    await Promise.all(inBatches(due).map((batch) => this.extend(batch, now)));
  }

  stop(): void {
    this.#stopped = true;
    clearInterval(this.#timer);
    this.#held.clear();
    this.#updateThread();
  }

  #updateThread(): void {
    if (!this.#usesThread) return;
    const { channel, timeoutMs } = this.#options;
    channel.extendInThread(inBatches([...this.#held]).map(extensionOf), this.#leaseMs / 3, timeoutMs);
  }

  /** Extends leases of one length, and marks those that the broker has taken back as lost. */
  async extend(attempts: Attempt[], now: number): Promise<void> {
    const { channel, log } = this.#options;
    try {
      const { receipts, leaseMs } = extensionOf(attempts);
      const { results } = await channel.extend(receipts, leaseMs);
      this.#failing = false;
      attempts.forEach((attempt, index) => {
        if (results[index]?.status === "ok") attempt.renewedAt = now;
        else if (this.#held.delete(attempt) && !attempt.ended) lose(attempt);
      });
    } catch (error) {
      if (!this.#failing) log.warn({ error: firstLine(error) }, "extending leases failed; trying again");
      this.#failing = true;
    }
  }
}

/** Each fits one request, and has leases of one length. */
function inBatches(attempts: readonly Attempt[]): Attempt[][] {
  return [...groupedBy(attempts, ({ leaseMs }) => leaseMs).values()].flatMap((alike) => chunked(alike, LIMITS.batch));
}

function extensionOf(batch: readonly Attempt[]): Extension {
  return { receipts: batch.map(({ leased }) => leased.receipt), leaseMs: batch[0]?.leaseMs ?? 0 };
}

function lose(attempt: Attempt): void {
  attempt.lost = true;
  attempt.log.warn({}, "the lease was lost, so another consumer may get the message");
  attempt.abort(new Error("The lease was lost."));
}
