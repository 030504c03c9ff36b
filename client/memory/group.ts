import { retryDelayMs } from "../../contract/backoff.ts";
import type { Ack } from "../../contract/consume.ts";
import { GROUP_DEFAULTS, type GroupChange, type GroupSettings } from "../../contract/groups.ts";
import type { DeadReason } from "../../contract/states.ts";
import type { MemoryMessage } from "./message.ts";

export interface MemoryDelivery {
  message: MemoryMessage;
  state: "waiting" | "processing" | "succeeded" | "dead" | "cancelled";
  dueAt: number;
  expiresAt: number;
  attempts: number;
  failures: number;
  error?: string;
  cause?: string;
}

export type OnDead = (group: MemoryGroup, delivery: MemoryDelivery, reason: DeadReason) => void;

/** One group of the in-memory broker. Its leases never run out, since its consumers cannot die alone. */
export class MemoryGroup {
  readonly name: string;
  readonly settings: GroupSettings = { ...GROUP_DEFAULTS };
  /** By message id, in publish order. */
  readonly deliveries = new Map<string, MemoryDelivery>();
  readonly dead: MemoryDelivery[] = [];
  subscribers = 0;
  /** No waiting delivery expires before this. */
  nextExpiryAt = Number.POSITIVE_INFINITY;
  /** The unfinished deliveries, and the dead ones that block their order key. */
  readonly #open = new Set<MemoryDelivery>();
  readonly #processing = new Set<MemoryDelivery>();
  readonly #onDead: OnDead;

  constructor(name: string, onDead: OnDead) {
    this.name = name;
    this.#onDead = onDead;
  }

  change(change: GroupChange): void {
    for (const field of Object.keys(GROUP_DEFAULTS) as (keyof GroupSettings)[]) {
      if (change[field] !== undefined)
        Object.assign(this.settings, { [field]: change[field] ?? GROUP_DEFAULTS[field] });
    }
    if (this.settings.onOrderedDead === "continue") for (const delivery of this.dead) this.#open.delete(delivery);
  }

  add(message: MemoryMessage): void {
    const { dueAt, fields, withdrawn } = message;
    const expiresAt = dueAt + Math.min(fields.ttlMs ?? Infinity, this.settings.ttlMs ?? Infinity);
    const delivery: MemoryDelivery = { message, state: "waiting", dueAt, expiresAt, attempts: 0, failures: 0 };
    this.deliveries.set(fields.id, delivery);
    this.#wait(delivery, dueAt);
    if (withdrawn) this.finish(delivery, "cancelled");
  }

  /** The waiting deliveries that are due, oldest first. */
  pending(now: number): MemoryDelivery[] {
    return [...this.#open].filter(({ state, dueAt }) => state === "waiting" && dueAt <= now).sort(byDueAt);
  }

  claim(max: number, now: number): MemoryDelivery[] {
    const room = (this.settings.maxInFlight ?? Infinity) - this.#processing.size;
    const due = this.#claimable().filter(({ dueAt }) => dueAt <= now);
    const claimed = due.sort(byDueAt).slice(0, Math.min(max, room));
    for (const delivery of claimed) {
      delivery.state = "processing";
      delivery.attempts++;
      this.#processing.add(delivery);
    }
    return claimed;
  }

  /** When a claim will next find something, unless an ack comes first. */
  nextDueAt(): number {
    return this.#claimable().reduce((soonest, { dueAt }) => Math.min(soonest, dueAt), Infinity);
  }

  isBusy(now: number): boolean {
    return this.subscribers > 0 && (this.#processing.size > 0 || this.nextDueAt() <= now);
  }

  ack(delivery: MemoryDelivery, ack: Ack, now: number): void {
    this.#processing.delete(delivery);
    if (ack.outcome === "success") this.finish(delivery, "succeeded");
    else if (ack.outcome !== "release") this.#fail(delivery, ack, now);
    else {
      delivery.attempts--;
      this.#wait(delivery, ack.delayMs ? now + ack.delayMs : delivery.dueAt);
    }
  }

  finish(delivery: MemoryDelivery, state: "succeeded" | "cancelled"): void {
    delivery.state = state;
    this.#open.delete(delivery);
  }

  /** Kills what has expired, and what is over `maxLength`. */
  trim(now: number): void {
    if (this.nextExpiryAt <= now) {
      this.nextExpiryAt = Infinity;
      for (const delivery of this.#open) {
        if (delivery.state !== "waiting") continue;
        if (delivery.expiresAt <= now) this.#kill(delivery, "expired");
        else this.nextExpiryAt = Math.min(this.nextExpiryAt, delivery.expiresAt);
      }
    }
    const { maxLength, overflow } = this.settings;
    if (maxLength === null || overflow === "reject") return;
    for (const delivery of this.pending(now).slice(0, -maxLength)) this.#kill(delivery, "overflow");
  }

  /** The waiting deliveries that nothing but their time holds back. */
  #claimable(): MemoryDelivery[] {
    const { paused, maxInFlight } = this.settings;
    if (paused || this.#processing.size >= (maxInFlight ?? Infinity)) return [];
    const orderKeys = new Set<string>();
    return [...this.#open].filter(({ state, message: { fields } }) => {
      if (fields.orderKey === undefined) return state === "waiting";
      const isHead = !orderKeys.has(fields.orderKey);
      orderKeys.add(fields.orderKey);
      return isHead && state === "waiting";
    });
  }

  #fail(delivery: MemoryDelivery, { outcome, error, cause, delayMs }: Ack, now: number): void {
    delivery.error = error ?? undefined;
    delivery.cause = cause ?? undefined;
    const maxRetries = delivery.message.fields.maxRetries ?? this.settings.maxRetries;
    if (outcome === "dead") this.#kill(delivery, "rejected");
    else if (++delivery.failures > maxRetries) this.#kill(delivery, "exhausted");
    // Without jitter, so that a test knows how far to advance.
    else this.#wait(delivery, now + (delayMs ?? retryDelayMs({ ...this.settings, jitter: 0 }, delivery.failures)));
  }

  #wait(delivery: MemoryDelivery, dueAt: number): void {
    delivery.state = "waiting";
    delivery.dueAt = dueAt;
    this.#open.add(delivery);
    this.nextExpiryAt = Math.min(this.nextExpiryAt, delivery.expiresAt);
  }

  #kill(delivery: MemoryDelivery, reason: DeadReason): void {
    delivery.state = "dead";
    if (reason === "expired" || reason === "overflow") delivery.error = reason;
    const { onOrderedDead, deadLetter } = this.settings;
    if (onOrderedDead === "continue" || deadLetter) this.#open.delete(delivery);
    this.dead.push(delivery);
    this.#onDead(this, delivery, reason);
  }
}

function byDueAt(a: MemoryDelivery, b: MemoryDelivery): number {
  return a.dueAt - b.dueAt;
}
