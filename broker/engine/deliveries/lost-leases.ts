import { markLostWith, summarizeConsumerLeases } from "../../../db/queue/leases.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import { type Lease, type LeaseSummary, LOST_WITH, type LostWith } from "../../../domain/lease.ts";
import { type EndedAttempt, endAttempts } from "./end-attempts.ts";
import type { Transition } from "./transition.ts";

const heldIn = ({ deliveries }: Lease): Delivery[] => [...deliveries.values()];

/** Who holds a lease, as far as that is known. */
function holderOf({ consumer, groupId }: LeaseSummary): string {
  return consumer === null ? `group ${groupId}` : `consumer ${consumer}`;
}

/** By lease id, what else its holder has. */
function companyOfEach(leases: readonly LeaseSummary[]): Map<string, LostWith> {
  const holdings = new Map<string, { held: number; suspects: number }>();
  for (const lease of leases) {
    const { held = 0, suspects = 0 } = holdings.get(holderOf(lease)) ?? {};
    holdings.set(holderOf(lease), { held: held + lease.held, suspects: suspects + lease.suspects });
  }
  const companyOf = (lease: LeaseSummary): LostWith => {
    const { held = 0, suspects = 0 } = holdings.get(holderOf(lease)) ?? {};
    if (suspects > lease.suspects) return LOST_WITH.suspect;
    return held > 1 ? LOST_WITH.others : LOST_WITH.nothing;
  };
  return new Map(leases.map((lease) => [lease.id, companyOf(lease)]));
}

/**
 * Fails the deliveries of locked leases whose time has run out. A crash takes all that its consumer held, so each is told
 * what else that was. The consumer's other leases are marked, since they run out later and would seem to be alone.
 */
export async function failLostLeases(t: Transition, lost: readonly Lease[]): Promise<void> {
  if (lost.length === 0) return;
  const { now } = t;
  const names = lost.flatMap((lease) => heldIn(lease)[0]?.consumer ?? []);
  const unnamedIn = lost.flatMap((lease) => (heldIn(lease)[0]?.consumer == null ? lease.groupId : []));
  const all = await summarizeConsumerLeases(t.tx, [...new Set(names)], [...new Set(unnamedIn)]);
  const company = companyOfEach(all);

  const ended = new Map<number, EndedAttempt[]>();
  for (const lease of lost) {
    t.useLease(lease);
    const failure = {
      outcome: "lost",
      lostWith: Math.max(lease.lostWith, company.get(lease.id) ?? LOST_WITH.nothing) as LostWith,
    } as const;
    const overdue = heldIn(lease).filter(({ leaseExpiresAt }) => (leaseExpiresAt ?? now) <= now);
    ended.set(lease.groupId, [...(ended.get(lease.groupId) ?? []), ...overdue.map((held) => ({ held, failure }))]);
  }
  await Promise.all(
    all.map((lease) => {
      const lostWith = company.get(lease.id) ?? LOST_WITH.nothing;
      return lostWith > lease.lostWith && markLostWith(t.tx, lease, lostWith);
    }),
  );
  for (const [groupId, attempts] of ended) await endAttempts(t, groupId, attempts);
}
