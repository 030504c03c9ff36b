import { setImmediate } from "node:timers/promises";
import { endsWithin } from "../ground/grace.ts";

/** After handlers have kept the event loop for this long, it runs once before the next one starts. */
const YIELD_AFTER_MS = 10;
/** After this long, the next handler also waits until acks and lease extensions are answered. */
const CATCH_UP_AFTER_MS = 100;
const LONGEST_CATCH_UP_MS = 250;

const RESOLVED = Promise.resolve();

/** What the scheduler needs from a subscription. */
export interface Scheduled {
  /** Starts one handler if it can. Returns whether it can start another. */
  startNext(): boolean;
  /** Resolves when its acks and the lease extensions that are due have been answered. */
  catchUp(): Promise<unknown>;
  /** Called when a blocked event loop has put some subscription's leases at risk. */
  onBlocked(): void;
}

/**
 * Starts the handlers of all of a client's subscriptions, one at a time and round-robin. A handler may block the event
 * loop, and then no ack or lease extension can leave. So the scheduler makes room for those between handlers.
 */
export class Scheduler {
  readonly subscriptions = new Set<Scheduled>();
  readonly #ready = new Set<Scheduled>();
  #active = false;
  /** When the first handler of this iteration of the event loop started. */
  #busySince: number | undefined;

  /** Tells the scheduler that the subscription has a handler to start. */
  request(subscription: Scheduled): void {
    this.#ready.add(subscription);
    if (this.#active) return;
    this.#active = true;
    this.#stepSoon();
  }

  reportBlocked(): void {
    for (const subscription of this.subscriptions) subscription.onBlocked();
  }

  readonly #stepSoon = (): void => process.nextTick(this.#step);

  readonly #step = (): void => {
    const [next] = this.#ready;
    this.#active = next !== undefined;
    if (!next) return;
    const busyMs = this.#busyMs();
    if (busyMs > YIELD_AFTER_MS) return void this.#yield(busyMs).then(this.#stepSoon);
    this.#ready.delete(next);
    if (next.startNext()) this.#ready.add(next);
    // A tick that a promise asks for runs after all other promises. So a handler that awaits no I/O ends before it.
    void RESOLVED.then(this.#stepSoon);
  };

  #busyMs(): number {
    const now = performance.now();
    if (this.#busySince !== undefined) return now - this.#busySince;
    this.#busySince = now;
    void setImmediate().then(() => {
      this.#busySince = undefined;
    });
    return 0;
  }

  async #yield(busyMs: number): Promise<void> {
    await setImmediate();
    if (busyMs < CATCH_UP_AFTER_MS) return;
    const caughtUp = Promise.all([...this.subscriptions].map((each) => each.catchUp()));
    // With a slow broker, the time between blocking handlers is not enough to keep the leases.
    if (!(await endsWithin(LONGEST_CATCH_UP_MS, caughtUp))) this.reportBlocked();
  }
}
