import { readAckBody, readExtendBody, readPullBody } from "../contract/ack-body.ts";
import { parseJson } from "../contract/json.ts";
import { readPublishBody } from "../contract/publish-body.ts";
import type { Route } from "../contract/route.ts";
import { type RouteName, routes } from "../contract/routes/index.ts";
import { readScheduleBody } from "../contract/schedule-rules.ts";
import { validate } from "../contract/validate.ts";
import type { Call, Handlers } from "./handler.ts";
import { accessHandlers } from "./handlers/access.ts";
import { alertHandlers } from "./handlers/alerts.ts";
import { amqpHandlers } from "./handlers/amqp.ts";
import { erasureHandlers } from "./handlers/erasure.ts";
import { lookHandlers } from "./handlers/look.ts";
import { operationHandlers } from "./handlers/operations.ts";
import { queueHandlers } from "./handlers/queue.ts";
import { scheduleHandlers } from "./handlers/schedules.ts";
import { streamHandlers } from "./handlers/streams.ts";
import { watchHandlers } from "./handlers/watch.ts";

const handlers: Handlers<typeof routes> = {
  ...queueHandlers,
  ...streamHandlers,
  ...amqpHandlers,
  ...scheduleHandlers,
  ...watchHandlers,
  ...lookHandlers,
  ...operationHandlers,
  ...accessHandlers,
  ...alertHandlers,
  ...erasureHandlers,
};

/** These routes keep some values as the text that was sent. */
const BODY_READERS: Partial<Record<RouteName, (source: string) => unknown>> = {
  publish: readPublishBody,
  pull: readPullBody,
  ack: readAckBody,
  extend: readExtendBody,
  putSchedule: readScheduleBody,
};

/** Validates a call and runs its handler. HTTP requests and the console's server actions both come through here. */
export function dispatch(name: RouteName, call: Call, params: unknown, query: unknown): Promise<unknown> {
  const route: Route = routes[name];
  const input = {
    params: route.params && validate(route.params, params, "path"),
    query: validate(route.query, query ?? {}, "query"),
    body: BODY_READERS[name]?.(call.source) ?? validate(route.body, parseJson(call.source), "body"),
  };
  return handlers[name](call, input as never);
}
