import { type Attempt, afterAttempts, DEFAULT_PROBE_MS, sparedForMs, type Turn } from "../../../contract/breaker.ts";
import { updateGroups } from "../../../db/queue/catalog.ts";
import { readGroupLeases } from "../../../db/queue/leases.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import { succeeded } from "./attempts.ts";
import { type Failure, fail, hasNoRetryLeft } from "./failure.ts";
import type { Transition } from "./transition.ts";

/** A leased delivery, and how its attempt failed if it did. */
export interface EndedAttempt {
  held: Delivery;
  failure: Failure | null;
}

function toAttempt(t: Transition, { held, failure }: EndedAttempt): Attempt {
  return {
    messageId: held.messageId,
    succeeded: failure === null,
    leasedAt: held.changedAt,
    attempt: held.attempts,
    failures: held.failures,
    isLast: failure !== null && hasNoRetryLeft(t, held, failure),
  };
}

async function readRunning(t: Transition, group: StoredGroup, ended: readonly EndedAttempt[]): Promise<Turn[]> {
  const endedIds = new Set(ended.map(({ held }) => held.messageId));
  return (await readGroupLeases(t.tx, group.id))
    .flatMap(({ deliveries }) => [...deliveries.values()])
    .filter(({ messageId }) => !endedIds.has(messageId))
    .map(({ changedAt, messageId }) => [changedAt, messageId]);
}

/** Tells the group's breaker, and returns for each attempt how long its delivery waits if the failure is spared. */
async function tellBreaker(
  t: Transition,
  group: StoredGroup,
  ended: readonly EndedAttempt[],
): Promise<(number | null)[]> {
  const flow = await t.flow.lock(group.id);
  if (!flow) return [];
  const probeMs = group.settings.breaker?.probeMs ?? DEFAULT_PROBE_MS;
  // A consumer that calls a message dead says that the message is at fault, not the service.
  const attempts = ended.map((one) => (one.failure?.outcome === "dead" ? null : toAttempt(t, one)));
  const before = flow.breaker;
  const told = attempts.flatMap((attempt) => attempt ?? []);
  let after = afterAttempts(before, told, t.now, probeMs, () => []);
  // What is still running can only keep it closed, so that is read only if it would open.
  if (before.openedAt === null && after.openedAt !== null) {
    const running = await readRunning(t, group, ended);
    after = afterAttempts(before, told, t.now, probeMs, () => running);
  }
  flow.breaker = after;
  if (after.openedAt !== before.openedAt) await updateGroups(t.tx, [group.id], { breakerOpenedAt: after.openedAt });
  return attempts.map((attempt) => attempt && sparedForMs(after, attempt, probeMs));
}

/** Ends attempts of one group, which must be loaded. */
export async function endAttempts(t: Transition, groupId: number, ended: readonly EndedAttempt[]): Promise<void> {
  const group = t.group(groupId);
  const spared = group.settings.breaker && ended.length > 0 ? await tellBreaker(t, group, ended) : [];
  const { now } = t;
  for (const [index, { held, failure }] of ended.entries()) {
    if (failure) fail(t, held, now, failure, spared[index] ?? null);
    else t.move(held, succeeded(t, held, now, now - held.changedAt));
  }
}
