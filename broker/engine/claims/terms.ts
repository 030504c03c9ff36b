import type { Delivery } from "../../../domain/delivery.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import type { CachedGroup } from "../catalog/cache.ts";

export interface PullTerms {
  max: number;
  /** Counts `responseBytes`. A full response unless given. */
  maxBytes?: number;
  leaseMs: number | null;
  consumer: string | null;
  version: string | null;
  autoAck: boolean;
  /** Present for a subscription. */
  push?: { priority: number };
}

/** The pulls of one group that a transaction serves, first come first. */
export interface Claim extends CachedGroup {
  pulls: readonly PullTerms[];
  /** No fresh delivery is expected below this id. */
  fromId: number;
  /** The group has been handing out hundreds of deliveries a second. */
  isBusy: boolean;
  /** Its tables were empty a moment ago, and this node has added nothing to them since. */
  seemsEmpty: boolean;
}

export interface Granted {
  delivery: Delivery;
  message: StoredMessage;
}

export interface ClaimResult {
  /** For each pull, in order. */
  granted: Granted[][];
  /** The same deliveries as they were before the claim. */
  served: Delivery[];
  /** Another claim at once might get more. */
  more: boolean;
  /** The group may hand out no more for now, whatever it holds. */
  limited: boolean;
  /** Another claim had locked the group, so this one did not look. */
  contended: boolean;
  /** When its rate or its breaker will allow another delivery, if they allow none now. */
  allowedAt: number | null;
}
