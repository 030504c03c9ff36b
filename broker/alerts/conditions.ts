import type { RuleKind } from "../../contract/alert-kinds.ts";
import type { Evidence } from "../../contract/alerts.ts";
import type { Reading } from "./readings.ts";

/** Below this a failure rate says little: one bad message and its retries would make it 100%. */
const ENOUGH_ATTEMPTS = 20;

/** Returns the evidence if the condition holds. `firing` is that of an incident that is open already. */
type Condition = (reading: Reading, threshold: number, firing?: Evidence) => Evidence | undefined;

function atLeast(value: number, threshold: number): Evidence | undefined {
  return value >= threshold ? { value, threshold, cause: null, release: null } : undefined;
}

/** Whether the group's own figures tell when such a reason ends. */
export function isFollowedOn({ rate, waiting }: NonNullable<Evidence["reason"]>): boolean {
  return rate !== undefined || waiting !== undefined;
}

/** After a release's watch has ended, the incident lasts until the failures or the waiting work are halfway back. */
function stillRegressed({ failureRate, counts }: Reading, firing: Evidence | undefined): Evidence | undefined {
  if (!firing?.release) return undefined;
  const { waiting, waitingBefore = 0 } = firing.reason ?? {};
  if (waiting !== undefined)
    return counts.pending + counts.processing > (waiting + waitingBefore) / 2 ? firing : undefined;
  const { failureRateBefore } = firing.release;
  const wasFailing = firing.value > failureRateBefore && (!firing.reason || firing.reason.rate !== undefined);
  return wasFailing && failureRate >= (firing.value + failureRateBefore) / 2 ? firing : undefined;
}

function isFailing(
  { attempts, failureRate, held }: Reading,
  threshold: number,
  firing?: Evidence,
): Evidence | undefined {
  if (held) return { value: failureRate, threshold, cause: null, release: null, held };
  return firing || attempts >= ENOUGH_ATTEMPTS ? atLeast(failureRate, threshold) : undefined;
}

export const CONDITIONS: Record<RuleKind, Condition> = {
  // Once it fires it lasts until the dying stops, not merely until it slows.
  dead_letters: ({ died, group }, threshold, firing) => {
    const evidence = atLeast(died, threshold) ?? (died > 0 ? firing : undefined);
    return evidence && group.forwards ? { ...evidence, forwarded: true } : evidence;
  },
  backlog: ({ backlog }, threshold) => atLeast(backlog, threshold),
  oldest_wait: ({ oldestPendingMs, unattended }, threshold) =>
    unattended ? undefined : atLeast(oldestPendingMs, threshold),
  failure_rate: isFailing,
  no_consumer: ({ consumers, counts, unattended }, threshold) =>
    unattended || consumers > 0 ? undefined : atLeast(counts.pending, threshold),
  release_regressed: (reading, _, firing) => reading.regression ?? stillRegressed(reading, firing),
};
