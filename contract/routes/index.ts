import { accessRoutes } from "./access.ts";
import { alertRoutes } from "./alerts.ts";
import { amqpRoutes } from "./amqp.ts";
import { erasureRoutes } from "./erasure.ts";
import { lookRoutes } from "./look.ts";
import { operationRoutes } from "./operations.ts";
import { queueRoutes } from "./queue.ts";
import { scheduleRoutes } from "./schedules.ts";
import { streamRoutes } from "./streams.ts";
import { watchRoutes } from "./watch.ts";

export const routes = {
  ...queueRoutes,
  ...streamRoutes,
  ...amqpRoutes,
  ...scheduleRoutes,
  ...watchRoutes,
  ...lookRoutes,
  ...operationRoutes,
  ...accessRoutes,
  ...alertRoutes,
  ...erasureRoutes,
};

export type RouteName = keyof typeof routes;
export type RouteOf<N extends RouteName> = (typeof routes)[N];
