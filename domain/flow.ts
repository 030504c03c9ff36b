import type { BreakerState } from "../contract/breaker.ts";

/** What a group's rate limit, breaker and fair keys remember between transactions, for all nodes. */
export interface FlowState {
  /** The token bucket of `ratePerSecond`. */
  tokens: number;
  refilledAt: number;
  /** The turn of the deliveries that have no priority and no fair key. */
  plainTurn: number;
  breaker: BreakerState;
}
