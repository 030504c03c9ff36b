import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import { DELIVERIES_PER_LEASE, LOST_WITH } from "../../../domain/lease.ts";
import { type LeaseTerms, leased, succeeded } from "../deliveries/attempts.ts";
import { newLeaseId } from "../deliveries/receipt.ts";
import type { Transition } from "../deliveries/transition.ts";
import type { Candidate } from "./by-priority.ts";
import type { PullTerms } from "./terms.ts";

/** Leases candidates to a pull, and returns them as it holds them. */
export function handOut(
  t: Transition,
  group: StoredGroup,
  pull: PullTerms,
  candidates: readonly Candidate[],
): Delivery[] {
  const { now } = t;
  const { consumer, version, autoAck } = pull;
  const terms: LeaseTerms = {
    id: "",
    at: now,
    expiresAt: now + (pull.leaseMs ?? group.settings.leaseMs),
    consumer,
    version,
  };
  return candidates.map((candidate, index) => {
    if (index % DELIVERIES_PER_LEASE === 0) {
      terms.id = newLeaseId(now);
      t.useLease({
        groupId: group.id,
        id: terms.id,
        deliveries: new Map(),
        stored: false,
        lostWith: LOST_WITH.nothing,
      });
    }
    const held = leased(candidate.after, terms);
    candidate.after = autoAck ? succeeded(t, held, now, null) : held;
    // An unwritten one is among the transaction's moves already, and now goes straight to its lease.
    if (candidate.before) t.moves.push(candidate);
    return held;
  });
}
