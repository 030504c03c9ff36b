import { retryDelayMs } from "../../contract/backoff.ts";
import type { Ack } from "../../contract/consume.ts";
import { GROUP_DEFAULTS, type GroupChange, type GroupSettings } from "../../contract/groups.ts";
import type { DeadReason } from "../../contract/states.ts";
import { ClaimOrder } from "./claim-order.ts";
import { Flow } from "./flow.ts";
import type { MemoryDelivery, MemoryMessage } from "./message.ts";

export type OnDead = (group: MemoryGroup, delivery: MemoryDelivery) => void;

/** One group of the in-memory broker. Its leases never run out, since its consumers cannot die alone. */
export class MemoryGroup {
  readonly name: string;
  readonly settings: GroupSettings = { ...GROUP_DEFAULTS };
  /** By message id, in publish order. */
  readonly deliveries = new Map<string, MemoryDelivery>();
  readonly dead: MemoryDelivery[] = [];
  subscribers = 0;
  /** No waiting delivery expires before this. */
  nextExpiryAt = Infinity;
  /** The unfinished deliveries, and the dead ones that block their order key. */
  readonly #open = new Set<MemoryDelivery>();
  /** New or delayed ones that have yet to become due. Only such a one pushes others out. */
  readonly #arriving = new Set<MemoryDelivery>();
  readonly #flow = new Flow(this.settings);
  readonly #order = new ClaimOrder();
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
    if (change.paused === false) this.#flow.resume();
    if (!this.settings.breaker) this.#flow.closeBreaker();
    if (this.settings.onOrderedDead === "continue") for (const delivery of this.dead) this.#open.delete(delivery);
  }

  add(message: MemoryMessage): void {
    const { dueAt, fields, withdrawn } = message;
    const expiresAt = dueAt + Math.min(fields.ttlMs ?? Infinity, this.settings.ttlMs ?? Infinity);
    const delivery: MemoryDelivery = {
      message,
      state: "waiting",
      dueAt,
      expiresAt,
      attempts: 0,
      failures: 0,
      leasedAt: 0,
    };
    this.deliveries.set(fields.id, delivery);
    this.wait(delivery, dueAt);
    this.#arriving.add(delivery);
    if (withdrawn) this.finish(delivery, "cancelled");
  }

  /** The waiting deliveries that are due, oldest first. */
  pending(now: number): MemoryDelivery[] {
    const due = [...this.#open].filter(({ state, dueAt }) => state === "waiting" && dueAt <= now);
    return due.sort((a, b) => a.dueAt - b.dueAt);
  }

  claim(max: number, now: number): MemoryDelivery[] {
    const claimed: MemoryDelivery[] = [];
    const due = this.#claimable().filter(({ dueAt }) => dueAt <= now);
    const mayGo = (next: MemoryDelivery): boolean =>
      claimed.length < max && this.#flow.openAt <= now && this.#flow.keyHasRoom(next);
    for (const delivery of this.#order.take(due, mayGo)) {
      Object.assign(delivery, { state: "processing", attempts: delivery.attempts + 1, leasedAt: now });
      this.#flow.lease(delivery, now);
      claimed.push(delivery);
    }
    return claimed;
  }

  /** When a claim will next find something, unless an ack comes first. */
  nextDueAt(): number {
    const soonest = this.#claimable().reduce((time, { dueAt }) => Math.min(time, dueAt), Infinity);
    return Math.max(soonest, this.#flow.openAt);
  }

  isBusy(now: number): boolean {
    return this.subscribers > 0 && (this.#flow.inFlight > 0 || this.nextDueAt() <= now);
  }

  /** Applies acks that arrived together, since the breaker judges them together. */
  ack(acks: [MemoryDelivery, Ack][], now: number): void {
    const judged = acks.filter(([, { outcome }]) => outcome === "success" || outcome === "retry");
    const attempts = judged.map(([delivery, { outcome }]) => ({
      ...delivery,
      messageId: Number(delivery.message.fields.id),
      succeeded: outcome === "success",
      attempt: delivery.attempts,
      isLast: outcome === "retry" && this.#hasNoRetryLeft(delivery),
    }));
    const spared = new Map(this.#flow.judge(attempts, now).map((ms, index) => [judged[index]?.[0], ms]));
    for (const [delivery, ack] of acks) {
      this.#flow.endLease(delivery, ack.pauseMs ?? 0, now);
      delivery.result = ack.result ?? delivery.result;
      if (ack.outcome === "success") this.finish(delivery, "succeeded");
      else if (ack.outcome !== "release") this.#fail(delivery, ack, spared.get(delivery) ?? null, now);
      else {
        delivery.attempts--;
        if (ack.delayMs && delivery.failures === 0) this.#arriving.add(delivery);
        this.wait(delivery, ack.delayMs ? now + ack.delayMs : delivery.dueAt);
      }
    }
  }

  wait(delivery: MemoryDelivery, dueAt: number): void {
    delivery.state = "waiting";
    delivery.dueAt = dueAt;
    this.#open.add(delivery);
    this.nextExpiryAt = Math.min(this.nextExpiryAt, delivery.expiresAt);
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
    const arrived = [...this.#arriving].filter(({ dueAt, state }) => dueAt <= now || state !== "waiting");
    for (const delivery of arrived) this.#arriving.delete(delivery);
    if (maxLength === null || overflow === "reject" || !arrived.some(({ state }) => state === "waiting")) return;
    for (const delivery of this.pending(now).slice(0, -maxLength)) this.#kill(delivery, "overflow");
  }

  /** The waiting deliveries that neither their order key nor their fair key holds back. */
  #claimable(): MemoryDelivery[] {
    const orderKeys = new Set<string | undefined>();
    return [...this.#open].filter((delivery) => {
      const { orderKey } = delivery.message.fields;
      const isHead = orderKey === undefined || !orderKeys.has(orderKey);
      orderKeys.add(orderKey);
      return isHead && delivery.state === "waiting" && this.#flow.keyHasRoom(delivery);
    });
  }

  #hasNoRetryLeft({ failures, message }: MemoryDelivery): boolean {
    return failures >= (message.fields.maxRetries ?? this.settings.maxRetries);
  }

  #fail(delivery: MemoryDelivery, { outcome, error, cause, delayMs }: Ack, sparedMs: number | null, now: number): void {
    const isLast = sparedMs === null && this.#hasNoRetryLeft(delivery);
    delivery.error = error ?? undefined;
    delivery.cause = cause ?? undefined;
    if (sparedMs === null) delivery.failures++;
    // Without jitter, so that a test knows how far to advance.
    const backoffMs = retryDelayMs({ ...this.settings, jitter: 0 }, delivery.failures);
    if (outcome === "dead" || isLast) this.#kill(delivery, outcome === "dead" ? "rejected" : "exhausted");
    else this.wait(delivery, now + (delayMs ?? sparedMs ?? backoffMs));
  }

  #kill(delivery: MemoryDelivery, reason: DeadReason): void {
    delivery.state = "dead";
    delivery.deadReason = reason;
    if (reason === "expired" || reason === "overflow") delivery.error = reason;
    const { onOrderedDead, deadLetter } = this.settings;
    if (onOrderedDead === "continue" || deadLetter) this.#open.delete(delivery);
    this.dead.push(delivery);
    this.#onDead(this, delivery);
  }
}
