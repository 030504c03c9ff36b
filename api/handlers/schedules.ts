import { deleteSchedule, putSchedule, runSchedule } from "../../broker/schedules/change.ts";
import { getSchedule, listSchedules } from "../../broker/schedules/read.ts";
import type { scheduleRoutes } from "../../contract/routes/schedules.ts";
import type { Handlers } from "../handler.ts";

export const scheduleHandlers: Handlers<typeof scheduleRoutes> = {
  listAllSchedules: ({ broker, actor }, { query }) => listSchedules(broker, actor, undefined, query),
  listSchedules: ({ broker, actor }, { params, query }) => listSchedules(broker, actor, params.topic, query),
  getSchedule: ({ broker, actor }, { params }) => getSchedule(broker, actor, params.topic, params.name),
  // The body comes from `readScheduleBody`, which adds the message's own text.
  putSchedule: ({ broker, actor }, { params, body }) => putSchedule(broker, actor, params.topic, params.name, body),
  deleteSchedule: ({ broker, actor }, { params }) =>
    deleteSchedule(broker, actor, params.topic, params.name).then(() => ({ deleted: true })),
  runSchedule: ({ broker, actor }, { params }) => runSchedule(broker, actor, params.topic, params.name),
};
