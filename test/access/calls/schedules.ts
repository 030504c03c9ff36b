import { type TestBroker, unique } from "../../support/broker.ts";
import type { World } from "../world.ts";
import { onOwn, onTopic, type RouteCase, topic } from "./case.ts";

const bodyOf = ({ body }: World) => ({ cron: "0 9 * * *", paused: true, message: { data: body } });

async function schedule(world: World, t: TestBroker) {
  const params = { topic: world.topic, name: unique(world.mark) };
  await t.put(`/topics/${params.topic}/schedules/${params.name}`, bodyOf(world));
  return { params };
}

export const scheduleCalls = {
  listAllSchedules: onOwn(["read", "publish"], (w, t) => schedule(w, t).then(() => ({}))),
  listSchedules: onTopic(["read", "publish"], topic),
  getSchedule: onTopic(["read", "publish"], schedule),
  putSchedule: onTopic(["publish", "operate"], (w) => ({
    params: { topic: w.topic, name: unique(w.mark) },
    body: bodyOf(w),
  })),
  deleteSchedule: onTopic(["publish", "operate"], schedule),
  runSchedule: onTopic(["publish", "operate"], schedule),
} satisfies Record<string, RouteCase>;
