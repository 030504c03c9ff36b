import {
  type Attempt,
  afterAttempts,
  breakerAllows,
  CLOSED_BREAKER,
  DEFAULT_PROBE_MS,
  sparedForMs,
  type Turn,
} from "../../contract/breaker.ts";
import type { GroupSettings } from "../../contract/groups.ts";
import type { MemoryDelivery } from "./message.ts";

/** How much an in-memory group may hand out, under its pauses, its limits on leases and its breaker. */
export class Flow {
  readonly #settings: GroupSettings;
  readonly #running = new Set<MemoryDelivery>();
  readonly #inFlightByKey = new Map<string, number>();
  #pausedUntil = 0;
  #breaker = CLOSED_BREAKER;

  constructor(settings: GroupSettings) {
    this.#settings = settings;
  }

  get inFlight(): number {
    return this.#running.size;
  }

  /** From when the group may hand out another delivery, unless an ack comes first. */
  get openAt(): number {
    const { paused, maxInFlight } = this.#settings;
    const { openedAt, probeAt } = this.#breaker;
    const isFull =
      this.inFlight >= (maxInFlight ?? Infinity) || breakerAllows(this.#breaker, this.inFlight, probeAt) === 0;
    return paused || isFull ? Infinity : Math.max(this.#pausedUntil, openedAt === null ? 0 : probeAt);
  }

  keyHasRoom({ message: { fields } }: MemoryDelivery): boolean {
    const most = this.#settings.maxInFlightPerFairKey;
    return most === null || !fields.fairKey || (this.#inFlightByKey.get(fields.fairKey) ?? 0) < most;
  }

  lease(delivery: MemoryDelivery, now: number): void {
    this.#running.add(delivery);
    this.#count(delivery, 1);
    if (this.#breaker.openedAt !== null) this.#breaker = { ...this.#breaker, probeAt: now + this.#probeMs() };
  }

  endLease(delivery: MemoryDelivery, pauseMs: number, now: number): void {
    this.#running.delete(delivery);
    this.#count(delivery, -1);
    if (pauseMs > 0) this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
  }

  /** Tells the breaker of attempts that ended together. Returns, for each, its wait if its failure is spared. */
  judge(attempts: Attempt[], now: number): (number | null)[] {
    if (!this.#settings.breaker || attempts.length === 0) return [];
    const ended = new Set(attempts.map(({ messageId }) => messageId));
    const running = (): Turn[] =>
      [...this.#running]
        .map(({ leasedAt, message }): Turn => [leasedAt, Number(message.fields.id)])
        .filter(([, messageId]) => !ended.has(messageId));
    this.#breaker = afterAttempts(this.#breaker, attempts, now, this.#probeMs(), running);
    return attempts.map((attempt) => sparedForMs(this.#breaker, attempt, this.#probeMs()));
  }

  closeBreaker(): void {
    this.#breaker = CLOSED_BREAKER;
  }

  resume(): void {
    this.#pausedUntil = 0;
    this.closeBreaker();
  }

  #probeMs(): number {
    return this.#settings.breaker?.probeMs ?? DEFAULT_PROBE_MS;
  }

  #count({ message: { fields } }: MemoryDelivery, change: number): void {
    const { fairKey = "" } = fields;
    this.#inFlightByKey.set(fairKey, (this.#inFlightByKey.get(fairKey) ?? 0) + change);
  }
}
