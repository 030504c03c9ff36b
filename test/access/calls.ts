import type { RouteName } from "../../contract/routes/index.ts";
import { amqpCalls } from "../amqp/route-cases.ts";
import { erasureCalls } from "../erasure/route-cases.ts";
import { accessCalls } from "./calls/access.ts";
import { alertsCalls } from "./calls/alerts.ts";
import type { RouteCase } from "./calls/case.ts";
import { lookCalls } from "./calls/look.ts";
import { queueCalls } from "./calls/queue.ts";
import { scheduleCalls } from "./calls/schedules.ts";
import { watchCalls } from "./calls/watch.ts";

/** Who may call each route. It is written out by hand, so that it does not follow a mistake in the code. */
export const CALLS: Record<RouteName, RouteCase> = {
  ...queueCalls,
  ...amqpCalls,
  ...scheduleCalls,
  ...watchCalls,
  ...lookCalls,
  ...accessCalls,
  ...alertsCalls,
  ...erasureCalls,
};
