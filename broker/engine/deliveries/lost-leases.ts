import { markLostWith, readConsumerLeases } from "../../../db/queue/leases.ts";
import { type Delivery, isSuspect } from "../../../domain/delivery.ts";
import { type Lease, LOST_WITH, type LostWith } from "../../../domain/lease.ts";
import { type EndedAttempt, endAttempts } from "./end-attempts.ts";
import type { Transition } from "./transition.ts";

const heldIn = ({ deliveries }: Lease): Delivery[] => [...deliveries.values()];

/** Who holds a lease, as far as that is known. */
function holderOf(lease: Lease): string {
  const consumer = heldIn(lease)[0]?.consumer;
  return consumer == null ? `group ${lease.groupId}` : `consumer ${consumer}`;
}

interface Holdings {
  deliveries: number;
  suspects: number;
}

function lostWith({ deliveries, suspects }: Holdings, ownSuspects: number): LostWith {
  if (suspects > ownSuspects) return LOST_WITH.suspect;
  return deliveries > 1 ? LOST_WITH.others : LOST_WITH.nothing;
}

/**
 * Fails the deliveries of locked leases whose time has run out. A crash takes all that its consumer held, so each is told
 * what else that was. The consumer's other leases are marked, since they run out later and would seem to be alone.
 */
export async function failLostLeases(t: Transition, lost: readonly Lease[]): Promise<void> {
  if (lost.length === 0) return;
  const { now } = t;
  const names = lost.flatMap((lease) => heldIn(lease)[0]?.consumer ?? []);
  const all = await readConsumerLeases(
    t.tx,
    [...new Set(names)],
    lost.map(({ groupId }) => groupId),
  );
  const holdings = new Map(lost.map((lease): [string, Holdings] => [holderOf(lease), { deliveries: 0, suspects: 0 }]));
  for (const lease of all) {
    const holding = holdings.get(holderOf(lease));
    if (!holding) continue;
    holding.deliveries += lease.deliveries.size;
    holding.suspects += heldIn(lease).filter(isSuspect).length;
  }
  const companyOf = (lease: Lease): LostWith => {
    const holding = holdings.get(holderOf(lease));
    return holding ? lostWith(holding, heldIn(lease).filter(isSuspect).length) : LOST_WITH.nothing;
  };

  const ended = new Map<number, EndedAttempt[]>();
  for (const lease of lost) {
    t.useLease(lease);
    const failure = { outcome: "lost", lostWith: Math.max(lease.lostWith, companyOf(lease)) as LostWith } as const;
    const overdue = heldIn(lease).filter(({ leaseExpiresAt }) => (leaseExpiresAt ?? now) <= now);
    ended.set(lease.groupId, [...(ended.get(lease.groupId) ?? []), ...overdue.map((held) => ({ held, failure }))]);
  }
  await Promise.all(
    all
      .filter((lease) => companyOf(lease) > lease.lostWith)
      .map((lease) => markLostWith(t.tx, lease, companyOf(lease))),
  );
  for (const [groupId, attempts] of ended) await endAttempts(t, groupId, attempts);
}
