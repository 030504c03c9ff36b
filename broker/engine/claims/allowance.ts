import { breakerAllows, DEFAULT_PROBE_MS } from "../../../contract/breaker.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { countInFlight } from "../../../db/queue/flow.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { FlowState } from "../../../domain/flow.ts";
import type { Transition } from "../deliveries/transition.ts";

/** How much a group may hand out under its `maxInFlight`, its `ratePerSecond` and its breaker. */
export interface Allowance {
  count(now: number): number;
  /** Uses some. Returns when time alone will allow the next, if that is not at once. */
  spend(count: number, now: number): number | null;
}

const UNLIMITED: Allowance = { count: () => Number.POSITIVE_INFINITY, spend: () => null };

export function isHeld({ settings, backfill, pausedUntil }: StoredGroup, now: number): boolean {
  return settings.paused || backfill !== null || (pausedUntil ?? 0) > now;
}

/** Whether the end of a lease may let the group hand out more. */
export function limitsInFlight({ settings }: StoredGroup): boolean {
  return settings.maxInFlight !== null || settings.maxInFlightPerFairKey !== null || settings.breaker !== null;
}

/** The rate is a token bucket that holds one second's worth. */
function tokensAt({ tokens, refilledAt }: FlowState, ratePerSecond: number, now: number): number {
  return Math.min(Math.max(ratePerSecond, 1), tokens + (Math.max(now - refilledAt, 0) * ratePerSecond) / SECOND_MS);
}

/** Claims on a limited group run one after another on all nodes. Returns nothing while another one is running. */
export async function lockAllowance(t: Transition, { id, settings }: StoredGroup): Promise<Allowance | undefined> {
  const { ratePerSecond, maxInFlight, breaker } = settings;
  if (ratePerSecond === null && maxInFlight === null && breaker === null) return UNLIMITED;
  const [flow, inFlight] = await Promise.all([t.flow.tryLock(id), countInFlight(t.tx, id)]);
  if (!flow) return undefined;
  return {
    count: (now) =>
      Math.min(
        maxInFlight === null ? Number.POSITIVE_INFINITY : Math.max(0, maxInFlight - inFlight),
        ratePerSecond === null ? Number.POSITIVE_INFINITY : Math.floor(tokensAt(flow, ratePerSecond, now)),
        breaker === null ? Number.POSITIVE_INFINITY : breakerAllows(flow.breaker, inFlight, now),
      ),
    spend(count: number, now: number): number | null {
      let nextAt = 0;
      if (ratePerSecond !== null) {
        const tokens = tokensAt(flow, ratePerSecond, now) - count;
        if (count > 0) Object.assign(flow, { tokens, refilledAt: Math.max(now, flow.refilledAt) });
        if (tokens < 1) nextAt = now + Math.ceil(((1 - tokens) * SECOND_MS) / ratePerSecond);
      }
      if (breaker !== null && flow.breaker.openedAt !== null) {
        if (count > 0) flow.breaker = { ...flow.breaker, probeAt: now + (breaker.probeMs ?? DEFAULT_PROBE_MS) };
        nextAt = Math.max(nextAt, flow.breaker.probeAt);
      }
      return nextAt > now ? nextAt : null;
    },
  };
}
