import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { byGroup } from "../../contract/lists.ts";
import { type BusyStep, readBusySteps, readItemGroupIds } from "../../db/operations/pace.ts";
import { readGroupsById } from "../../db/queue/catalog.ts";
import type { Queryable } from "../../db/session.ts";
import { COARSE_STEP_MS, END_OF_TIME, FINEST_STEP_MS } from "../insight/steps.ts";

/** The first of these in which a group has worked gives its pace. */
const PERIODS = [
  { step: FINEST_STEP_MS, lastMs: 15 * MINUTE_MS },
  { step: COARSE_STEP_MS, lastMs: DAY_MS },
];
const LEAST_RATE = 1;

/** The median of the busy steps. Failures count only where nothing succeeded, since they are often much quicker. */
function paceOf(steps: readonly BusyStep[], stepMs: number): number {
  const succeeded = steps.map((step) => step.succeeded).filter(Boolean);
  const counts = (succeeded.length > 0 ? succeeded : steps.map((step) => step.failed)).sort((a, b) => a - b);
  return ((counts[Math.floor(counts.length / 2)] ?? 0) * SECOND_MS) / stepMs;
}

/** The recent pace of the slowest of an operation's groups, within their rate limits. Null if none has worked lately. */
export async function suggestRate(view: Queryable, operationId: number, now: number): Promise<number | null> {
  const groupIds = await readItemGroupIds(view, operationId);
  if (groupIds.length === 0) return null;
  const paces = new Map<number, number>();
  for (const { step, lastMs } of PERIODS) {
    const unknown = groupIds.filter((id) => !paces.has(id));
    const steps =
      unknown.length > 0 ? await readBusySteps(view, unknown, { step, from: now - lastMs, to: END_OF_TIME }) : [];
    for (const [groupId, busy] of byGroup(steps)) paces.set(groupId, paceOf(busy, step));
  }
  if (paces.size === 0) return null;
  const pace = Number(Math.max(LEAST_RATE, Math.round(Math.min(...paces.values()))).toPrecision(2));
  const limits = (await readGroupsById(view, groupIds)).flatMap(({ settings }) => settings.ratePerSecond ?? []);
  return Math.min(pace, ...limits);
}
