import { LIMITS } from "../../../contract/limits.ts";
import type { Granted, PullTerms } from "../claims/terms.ts";
import type { Waiter } from "./waiter.ts";

const RETRY_MS = 500;
/** `responseBytes` is several times what a small message takes on a socket. */
const RESPONSE_BYTES_PER_BYTE = 4;

/** The consumer behind a subscription. Its room changes all the time, so it is asked when a claim begins. */
export interface Subscriber {
  /** How many more deliveries it may hold. */
  room(): number;
  /** How much it can be sent now. */
  roomInBytes(): number;
  /** Takes room for a claim, or with a negative count gives back what the claim did not use. */
  reserve(count: number): void;
  receive(granted: readonly Granted[]): void;
}

/** Where a subscription waits. `join` returns what ends the wait, or nothing if it cannot wait now. */
export type JoinWaiters = (subscription: Subscription) => (() => void) | undefined;

/** Waits for deliveries whenever its subscriber has room, until it is stopped. */
export class Subscription implements Waiter {
  readonly terms: PullTerms;
  sawGroup = true;
  private readonly subscriber: Subscriber;
  private readonly join: JoinWaiters;
  private leave: (() => void) | undefined;
  private reserved = 0;
  private stopped: Promise<void> | undefined;
  private onClaimEnd: (() => void) | undefined;
  private retryTimer: NodeJS.Timeout | undefined;

  constructor(terms: Omit<PullTerms, "max" | "push">, priority: number, subscriber: Subscriber, join: JoinWaiters) {
    this.terms = { ...terms, max: 0, push: { priority } };
    this.subscriber = subscriber;
    this.join = join;
  }

  get inClaim(): boolean {
    return this.reserved > 0;
  }

  /** How many deliveries it would take now, those of a claim in flight included. */
  get demand(): number {
    return this.reserved + this.room();
  }

  /** Call it to begin, and whenever the subscriber may have more room. */
  wake(): void {
    if (!this.leave && !this.inClaim && !this.retryTimer && this.room() > 0) this.leave = this.join(this);
  }

  /** The subscriber receives nothing after it has resolved. */
  stop(): Promise<void> {
    this.stopped ??= new Promise((resolve) => {
      if (this.inClaim) this.onClaimEnd = resolve;
      else resolve();
    });
    clearTimeout(this.retryTimer);
    this.stopWaiting();
    return this.stopped;
  }

  beginClaim(): PullTerms | undefined {
    const max = this.room();
    if (max === 0) return void this.stopWaiting();
    const maxBytes = this.subscriber.roomInBytes() * RESPONSE_BYTES_PER_BYTE;
    this.reserved = max;
    this.subscriber.reserve(max);
    return { ...this.terms, max, maxBytes };
  }

  offer(granted: Granted[]): void {
    const unused = this.reserved - granted.length;
    this.reserved = 0;
    if (unused > 0) this.subscriber.reserve(-unused);
    if (granted.length > 0) {
      this.subscriber.receive(granted);
      // It waits again at the back, so that consumers take turns.
      this.stopWaiting();
    }
    this.onClaimEnd?.();
    this.wake();
  }

  stopWaiting(): void {
    this.leave?.();
    this.leave = undefined;
  }

  finish(): void {
    this.stopWaiting();
    this.wake();
  }

  fail(): void {
    this.stopWaiting();
    this.retryTimer = setTimeout(() => {
      this.retryTimer = undefined;
      this.wake();
    }, RETRY_MS).unref();
  }

  private room(): number {
    if (this.stopped || this.subscriber.roomInBytes() === 0) return 0;
    return Math.max(0, Math.min(this.subscriber.room(), LIMITS.batch));
  }
}
