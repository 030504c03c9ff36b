import type { Granted, PullTerms } from "../claims/terms.ts";

/** What waits for a group's deliveries: a pull, which is answered once, or a subscription, which stays. */
export interface Waiter {
  readonly terms: PullTerms;
  /** Whether its group has been seen to exist since it arrived. */
  sawGroup: boolean;
  /** While a claim serves it, it cannot be answered otherwise. */
  readonly inClaim: boolean;
  /** Returns what it asks of the claim, or nothing if it wants nothing after all. */
  beginClaim(): PullTerms | undefined;
  /** Takes its share of a claim. `isAll` says that the group has no more to give now. */
  offer(granted: Granted[], isAll: boolean): void;
  stopWaiting(): void;
  /** Null if the group is gone. */
  finish(granted: Granted[] | null): void;
  fail(error: unknown): void;
}
