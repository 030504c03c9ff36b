import { SECOND_MS } from "../../contract/limits.ts";
import { lockGate, saveTokens } from "../../db/queue/gates.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Transition } from "../engine/deliveries/transition.ts";

export interface Allowance {
  /** How many deliveries the group may hand out now. */
  count: number;
  /** Uses some. Returns when the rate will allow the next, or null if it does now. */
  spend(count: number): number | null;
}

const UNLIMITED: Allowance = { count: Number.POSITIVE_INFINITY, spend: () => null };

/** Applies `maxInFlight`, and `ratePerSecond` as a token bucket that holds one second's worth. */
export async function openGate(
  t: Transition,
  { id, settings: { ratePerSecond, maxInFlight } }: StoredGroup,
): Promise<Allowance> {
  if (ratePerSecond === null && maxInFlight === null) return UNLIMITED;
  const gate = await lockGate(t.tx, id);
  const free = maxInFlight === null ? UNLIMITED.count : Math.max(0, maxInFlight - gate.inFlight);
  if (ratePerSecond === null) return { ...UNLIMITED, count: free };
  const now = Math.max(t.now, gate.refilledAt);
  const tokens = Math.min(
    Math.max(ratePerSecond, 1),
    gate.tokens + ((now - gate.refilledAt) * ratePerSecond) / SECOND_MS,
  );
  return {
    count: Math.min(free, Math.floor(tokens)),
    spend(count: number): number | null {
      if (count > 0) saveTokens(t.tx, id, tokens - count, now);
      const lacking = 1 - (tokens - count);
      return lacking > 0 ? now + Math.ceil((lacking * SECOND_MS) / ratePerSecond) : null;
    },
  };
}
