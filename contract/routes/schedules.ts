import { z } from "zod";
import { Published } from "../messages.ts";
import type { Routes } from "../route.ts";
import { Schedule, ScheduleChange } from "../schedules.ts";
import { Deleted, idPageFields, Name, NextCursor } from "../values.ts";
import { TOPIC_PATH, TopicParams } from "./queue.ts";

const SCHEDULE_PATH = `${TOPIC_PATH}/schedules/{name}`;
const ScheduleParams = TopicParams.extend({ name: Name });
const PageQuery = z.strictObject(idPageFields);
const SchedulePage = z.object({ schedules: z.array(Schedule), nextCursor: NextCursor });

export const scheduleRoutes = {
  listAllSchedules: {
    method: "GET",
    path: "/schedules",
    summary: "List the schedules of all topics, oldest first.",
    query: PageQuery,
    response: SchedulePage,
  },
  listSchedules: {
    method: "GET",
    path: `${TOPIC_PATH}/schedules`,
    summary: "List a topic's schedules, oldest first.",
    params: TopicParams,
    query: PageQuery,
    response: SchedulePage,
  },
  getSchedule: {
    method: "GET",
    path: SCHEDULE_PATH,
    summary: "Read a schedule, with its next time and its last runs.",
    params: ScheduleParams,
    response: Schedule,
  },
  putSchedule: {
    method: "PUT",
    path: SCHEDULE_PATH,
    summary: "Create a schedule, or change the fields given.",
    params: ScheduleParams,
    body: ScheduleChange,
    response: Schedule,
  },
  deleteSchedule: {
    method: "DELETE",
    path: SCHEDULE_PATH,
    summary: "Delete a schedule. What it has published stays.",
    params: ScheduleParams,
    response: Deleted,
  },
  runSchedule: {
    method: "POST",
    path: `${SCHEDULE_PATH}/run`,
    summary: "Publish a schedule's message now, even if it is paused. Its next time stays.",
    status: 201,
    params: ScheduleParams,
    response: Published,
  },
} satisfies Routes;
