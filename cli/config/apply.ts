import type { Route } from "../../contract/route.ts";
import { alertRoutes } from "../../contract/routes/alerts.ts";
import { amqpRoutes } from "../../contract/routes/amqp.ts";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { scheduleRoutes } from "../../contract/routes/schedules.ts";
import { type Api, AT_ONCE } from "../broker-api.ts";
import type { Kind, Settings } from "./items.ts";
import type { Change } from "./plan.ts";

const ROUTES: Record<Kind, { put: Route; remove: Route }> = {
  topic: { put: queueRoutes.putTopic, remove: queueRoutes.deleteTopic },
  policy: { put: amqpRoutes.putPolicy, remove: amqpRoutes.deletePolicy },
  exchange: { put: amqpRoutes.putExchange, remove: amqpRoutes.deleteExchange },
  queue: { put: amqpRoutes.putQueue, remove: amqpRoutes.deleteQueue },
  group: { put: queueRoutes.putGroup, remove: queueRoutes.deleteGroup },
  binding: { put: amqpRoutes.putBinding, remove: amqpRoutes.deleteBinding },
  schedule: { put: scheduleRoutes.putSchedule, remove: scheduleRoutes.deleteSchedule },
  "alert rule": { put: alertRoutes.putRule, remove: alertRoutes.deleteRule },
};

/** The broker commits those that arrive together in one transaction. Groups go one by one, as the first is special. */
const SENT_TOGETHER: readonly Kind[] = ["exchange", "queue", "binding"];

function bodyOf({ kind, after, wanted }: Change): Settings {
  if (kind === "policy") return wanted?.settings ?? after;
  if (kind !== "queue" || !after.type) return after;
  const { type, arguments: table, ...rest } = after;
  return { ...rest, arguments: { ...(table as Settings | undefined), "x-queue-type": type } };
}

async function send(api: Api, change: Change, force: boolean): Promise<unknown> {
  const { action, kind, topic, name, current } = change;
  const params = { topic, group: name, name, id: current?.id };
  const call = (route: Route, parts: object): Promise<unknown> => api.call(route, { params, ...parts } as never);
  const { put, remove } = ROUTES[kind];
  if (action === "remove") return call(remove, { query: remove.query && { force } });
  const { defaultQueueType, ...body } = bodyOf(change);
  if (kind === "alert rule" && action === "create") return call(alertRoutes.createRule, { body });
  if (action === "create" || Object.keys(body).length > 0) await call(put, { body });
  return defaultQueueType && call(amqpRoutes.putVirtualHost, { body: { defaultQueueType } });
}

/** What the broker said to a change that it did not make. */
export interface Refused {
  change: Change;
  error: Error;
}

/** A backlog that has come since the plan was made turns a removal into `keep`. One that is already made is no error. */
async function attempt(api: Api, change: Change, force: boolean): Promise<Refused[]> {
  try {
    await send(api, change, force);
  } catch (thrown) {
    const error = thrown as Error & { code?: string; status?: number };
    if (change.action !== "remove" || (error.code !== "not_empty" && error.status !== 404)) return [{ change, error }];
    if (error.code === "not_empty") Object.assign(change, { action: "keep", backlog: "messages that have just come" });
  }
  return [];
}

/** Makes the changes in order, and stops at the first that fails. Returns how many it made. */
export async function applyChanges(
  api: Api,
  changes: readonly Change[],
  force: boolean,
): Promise<{ made: number; refused?: Refused }> {
  const left = changes.filter(({ action }) => action !== "keep");
  let made = 0;
  while (left.length > 0) {
    const { kind, action } = left[0] as Change;
    const together = left.slice(0, SENT_TOGETHER.includes(kind) ? AT_ONCE : 1);
    const other = together.findIndex((change) => change.kind !== kind || change.action !== action);
    const batch = left.splice(0, other < 0 ? together.length : other);
    const refusals = (await Promise.all(batch.map((change) => attempt(api, change, force)))).flat();
    made += batch.filter((change) => change.action !== "keep").length - refusals.length;
    if (refusals.length > 0) return { made, refused: refusals[0] };
  }
  return { made };
}
