import { outcomeOfRun, scheduleNotFound, shownMessage } from "../../contract/schedule-rules.ts";
import type { Schedule } from "../../contract/schedules.ts";
import type { State } from "../../contract/states.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { type NamedRow, readSchedule, readSchedules, type ScheduleRow } from "../../db/schedules/schedules.ts";
import type { Queryable } from "../../db/session.ts";
import { type Actor, authorize, coversGroup, holds } from "../access/actor.ts";
import { cutPage, type IdPage } from "../access/page.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import type { Ground } from "../ground/ground.ts";

const DELIVERIES_AT_ONCE = 2000;

/** The states of the deliveries of each run, by message id. */
async function readRunStates(
  view: Queryable,
  actor: Actor,
  rows: readonly ScheduleRow[],
): Promise<Map<number, State[]>> {
  const withRuns = rows.filter(({ runs }) => runs.length > 0);
  const states = new Map<number, State[]>(withRuns.flatMap(({ runs }) => runs.map(({ messageId }) => [messageId, []])));
  if (withRuns.length === 0) return states;
  const groups = await readGroups(view, [...new Set(withRuns.map(({ topicId }) => topicId))]);
  const refs = withRuns.flatMap(({ topicId, runs }) =>
    groups
      .filter((group) => group.topicId === topicId && coversGroup(actor, group.name))
      .flatMap(({ id: groupId }) => runs.map(({ messageId }) => ({ groupId, messageId }))),
  );
  while (refs.length > 0) {
    const deliveries = await readDeliveries(view, refs.splice(-DELIVERIES_AT_ONCE));
    for (const { messageId, state } of deliveries) states.get(messageId)?.push(state);
  }
  return states;
}

export async function presentSchedules({ db }: Ground, actor: Actor, rows: readonly NamedRow[]): Promise<Schedule[]> {
  const states = await db.snapshot((view) => readRunStates(view, actor, rows));
  const bodyOmitted = !(actor.seesBodies && holds(actor, "read"));
  return rows.map((row) => ({
    topic: row.topicName,
    name: row.name,
    cron: row.cron,
    timeZone: row.timeZone,
    message: { ...shownMessage(row), ...(bodyOmitted && { data: undefined, dataBase64: undefined }) },
    bodyOmitted,
    paused: row.paused,
    catchUp: row.catchUp,
    nextAt: isoTimeOrNull(row.nextAt),
    error: row.error,
    createdAt: isoTime(row.createdAt),
    runs: row.runs.map(({ at, messageId, by }) => ({
      at: isoTime(at),
      messageId: String(messageId),
      by,
      outcome: outcomeOfRun(states.get(messageId) ?? []),
    })),
  }));
}

export async function getSchedule(ground: Ground, actor: Actor, topicName: string, name: string): Promise<Schedule> {
  authorize(actor, ["read", "publish"], topicName);
  const row = await readSchedule(ground.db, (await requireTopic(ground, topicName)).id, name);
  if (!row) throw scheduleNotFound(topicName, name);
  return (await presentSchedules(ground, actor, [{ ...row, topicName }]))[0] as Schedule;
}

/** Without a topic, those of all the actor's topics. */
export async function listSchedules(
  ground: Ground,
  actor: Actor,
  topic: string | undefined,
  { limit, cursor }: IdPage,
): Promise<{ schedules: Schedule[]; nextCursor: string | null }> {
  authorize(actor, ["read", "publish"], topic);
  if (topic !== undefined) await requireTopic(ground, topic);
  const found = await readSchedules(
    ground.db,
    topic === undefined ? actor.topics : [topic],
    Number(cursor ?? 0),
    limit + 1,
  );
  const { rows, nextCursor } = cutPage(found, limit);
  return { schedules: await presentSchedules(ground, actor, rows), nextCursor };
}
