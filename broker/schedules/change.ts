import type { Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import { changedSchedule, type ScheduleBody, scheduleNotFound, tickMessages } from "../../contract/schedule-rules.ts";
import { SCHEDULE_LIMITS, type Schedule } from "../../contract/schedules.ts";
import {
  countSchedules,
  deleteSchedules,
  insertSchedule,
  lockSchedule,
  type ScheduleRow,
  updateSchedule,
} from "../../db/schedules/schedules.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";
import { presentSchedules } from "./read.ts";
import { publishTicks, SCHEDULES_TASK } from "./ticks.ts";

/** A service declares its own schedules, as it publishes its own messages. */
const RIGHTS = ["publish", "operate"] as const;
const SETTINGS = ["cron", "timeZone", "paused", "catchUp"] as const;

async function save(
  queue: QueueContext,
  tx: Transaction,
  actor: Actor,
  topic: StoredTopic,
  name: string,
  change: ScheduleBody,
): Promise<ScheduleRow> {
  const current = await lockSchedule(tx, topic.id, name);
  const now = queue.clock.now();
  // This node's clock may be a few milliseconds behind that of the node that published the last tick.
  const state = changedSchedule(current, change, Math.max(now, current?.runs[0]?.at ?? 0));
  const changed = SETTINGS.filter((field) => state[field] !== current?.[field]);
  const messageChanged = state.messageJson !== current?.messageJson;
  if (current && changed.length === 0 && !messageChanged) return current;

  const detail = { ...Object.fromEntries(changed.map((field) => [field, state[field]])), messageChanged };
  audit(queue, tx, actor, {
    action: current ? "schedule.update" : "schedule.create",
    topic: topic.name,
    target: name,
    detail,
  });
  // A tick that is held up keeps its `checkAt`, or it would look missed.
  const checkAt = state.nextAt === current?.nextAt ? current.checkAt : state.nextAt;
  const fields = { ...state, checkAt, error: null };
  if (current) {
    await updateSchedule(tx, current.id, fields);
    return { ...current, ...fields };
  }
  if ((await countSchedules(tx, topic.id)) >= SCHEDULE_LIMITS.perTopic) {
    throw new Problem(
      "limit_exceeded",
      `"${topic.name}" is at the limit of ${SCHEDULE_LIMITS.perTopic} schedules. Delete one first.`,
    );
  }
  return insertSchedule(tx, { ...fields, topicId: topic.id, name, runs: [], createdAt: now });
}

export async function putSchedule(
  queue: QueueContext,
  actor: Actor,
  topicName: string,
  name: string,
  change: ScheduleBody,
): Promise<Schedule> {
  authorize(actor, RIGHTS, topicName);
  const { engine, options, clock, upkeep } = queue;
  const { cron, messageJson } = change;
  // A message that could never be published is refused now, and not at its first tick.
  if (messageJson !== undefined) engine.publisher.toDrafts(tickMessages({ name, messageJson }, [clock.now()]));
  const createsTopic = options.autoCreate && cron !== undefined && messageJson !== undefined;
  const topic = await (createsTopic ? engine.catalog.ensureTopic(topicName) : requireTopic(queue, topicName));
  // The engine runs it again if another node has just inserted the same name.
  const row = await engine.transact(({ tx }) => save(queue, tx, actor, topic, name, change));
  if (row.checkAt !== null) upkeep.wake(SCHEDULES_TASK, row.checkAt - clock.now());
  return (await presentSchedules(queue, actor, [{ ...row, topicName }]))[0] as Schedule;
}

async function lockExisting(tx: Transaction, topic: StoredTopic, name: string): Promise<ScheduleRow> {
  const row = await lockSchedule(tx, topic.id, name);
  if (!row) throw scheduleNotFound(topic.name, name);
  return row;
}

export async function deleteSchedule(
  queue: QueueContext,
  actor: Actor,
  topicName: string,
  name: string,
): Promise<void> {
  authorize(actor, RIGHTS, topicName);
  const topic = await requireTopic(queue, topicName);
  await queue.db.transaction(async (tx) => {
    const { id, cron, timeZone } = await lockExisting(tx, topic, name);
    deleteSchedules(tx, [id]);
    audit(queue, tx, actor, { action: "schedule.delete", topic: topicName, target: name, detail: { cron, timeZone } });
  });
}

/** Publishes the schedule's message once, now. Its ticks go on as before. */
export async function runSchedule(
  queue: QueueContext,
  actor: Actor,
  topicName: string,
  name: string,
): Promise<Published> {
  authorize(actor, RIGHTS, topicName);
  const topic = await requireTopic(queue, topicName);
  return queue.engine.transact(async (t) => {
    const row = await lockExisting(t.tx, topic, name);
    const { published, runs } = await publishTicks(queue, t, { ...row, topicName }, [t.now], actor);
    const [message] = published as [Published];
    await updateSchedule(t.tx, row.id, { runs });
    audit(queue, t.tx, actor, {
      action: "schedule.run",
      topic: topicName,
      target: name,
      detail: { messageId: message.id },
    });
    return message;
  });
}
