import { dueTicks } from "../../contract/cron.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import type { Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import { tickMessages } from "../../contract/schedule-rules.ts";
import { SCHEDULE_LIMITS } from "../../contract/schedules.ts";
import { type NamedRow, type ScheduleRow, updateSchedule } from "../../db/schedules/schedules.ts";
import type { Actor } from "../access/actor.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { QueueContext } from "../engine/engine.ts";

export const SCHEDULES_TASK = "schedules";

const TICKS_AT_ONCE = 20;
const RETRY_MS = 2 * SECOND_MS;

/** A schedule is checked at its next tick, but not before `earliest`. */
export function waitingFor(nextAt: number | null, earliest: number): Pick<ScheduleRow, "nextAt" | "checkAt"> {
  return { nextAt, checkAt: nextAt === null ? null : Math.max(nextAt, earliest) };
}

/** Publishes a message for each time, and returns the schedule's runs with those added. The caller saves them. */
export async function publishTicks(
  { engine }: QueueContext,
  t: Transition,
  row: NamedRow,
  ticks: number[],
  actor: Actor | null,
): Promise<{ published: Published[]; runs: ScheduleRow["runs"] }> {
  const published =
    ticks.length > 0
      ? await engine.publisher.publishWithin(t, row.topicName, tickMessages(row, ticks), actor?.tokenId)
      : [];
  const added = published.map(({ id }, index) => ({
    at: ticks[index] as number,
    messageId: Number(id),
    by: actor?.name ?? null,
  }));
  return { published, runs: [...added.reverse(), ...row.runs].slice(0, SCHEDULE_LIMITS.runsKept) };
}

/**
 * Publishes a locked schedule's due ticks and moves it on. Both happen in one transaction, which is why each tick is
 * published exactly once. A tick that the topic refuses, as a full group does, is kept and tried again.
 */
export async function advanceSchedule(
  queue: QueueContext,
  t: Transition,
  row: NamedRow,
  missedBefore: number,
): Promise<void> {
  const { now } = t;
  // After a refusal one tick goes alone, since a group with a `maxLength` may never have room for many.
  const { due, nextAt } = dueTicks(row, { now, missedBefore, most: row.error === null ? TICKS_AT_ONCE : 1 });
  try {
    const { runs } = await publishTicks(queue, t, row, due, null);
    await updateSchedule(t.tx, row.id, { ...waitingFor(nextAt, now), error: null, runs });
  } catch (error) {
    if (!(error instanceof Problem) || error.status >= 500) throw error;
    queue.troubles.refuse(error, row.topicName);
    const checkAt = due.length > 1 ? now : now + RETRY_MS;
    await updateSchedule(t.tx, row.id, { nextAt: due[0], checkAt, error: error.message });
  }
}
