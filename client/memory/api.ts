import { parseJson } from "../../contract/json.ts";
import { Problem, type ProblemDocument } from "../../contract/problem.ts";
import { readPublishBody } from "../../contract/publish-body.ts";
import { API_PREFIX, type ParsedInput, type Route } from "../../contract/route.ts";
import { lookRoutes } from "../../contract/routes/look.ts";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { scheduleRoutes } from "../../contract/routes/schedules.ts";
import { readScheduleBody } from "../../contract/schedule-rules.ts";
import { validate } from "../../contract/validate.ts";
import type { Call } from "../ground/call.ts";
import { MemoryBroker } from "./broker.ts";
import type { MemorySchedules } from "./schedules.ts";

export interface MemoryApi {
  broker: MemoryBroker;
  call(call: Call): { answer: unknown } | { problem: ProblemDocument };
}

interface Binding {
  route: Route;
  pattern: RegExp;
  handle(input: unknown): unknown;
}

const BODY_READERS = new Map<Route, (source: string) => unknown>([
  [queueRoutes.publish, readPublishBody],
  [scheduleRoutes.putSchedule, readScheduleBody],
]);

function bind<R extends Route>(route: R, handle: (input: ParsedInput<R>) => unknown): Binding {
  return { route, pattern: new RegExp(`^${API_PREFIX}${route.path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`), handle };
}

function bindings(broker: MemoryBroker): Binding[] {
  const schedulesOf = (topic: string): MemorySchedules => broker.schedulesOf(broker.topic(topic));
  return [
    bind(scheduleRoutes.putSchedule, ({ params, body }) =>
      broker.schedulesOf(broker.ensureTopic(params.topic)).put(params.name, body, broker.now()),
    ),
    bind(scheduleRoutes.getSchedule, ({ params }) => schedulesOf(params.topic).get(params.name, broker.now())),
    bind(scheduleRoutes.runSchedule, ({ params }) => schedulesOf(params.topic).run(params.name, broker.now())),
    bind(scheduleRoutes.deleteSchedule, ({ params }) => schedulesOf(params.topic).delete(params.name)),
    bind(queueRoutes.publish, ({ params, body }) => ({
      messages: broker.publish(params.topic, "messages" in body ? body.messages : [body]),
    })),
    bind(queueRoutes.pull, ({ params, body }) => ({
      results: body.acks ? broker.ack(params.topic, params.group, body.acks) : undefined,
      deliveries: broker.pull(params.topic, params.group, body),
    })),
    bind(queueRoutes.ack, ({ params, body }) => ({
      results: broker.ack(params.topic, params.group, body.acks),
    })),
    bind(queueRoutes.putGroup, ({ params, body }) => broker.putGroup(params.topic, params.group, body).settings),
    bind(queueRoutes.cancelByKey, ({ params, body }) => broker.topic(params.topic).cancel(body, broker.now())),
    bind(queueRoutes.rescheduleByKey, ({ params, body }) => broker.reschedule(params.topic, body)),
    bind(queueRoutes.extend, ({ params, body }) => ({ results: broker.extend(params.topic, params.group, body) })),
    bind(lookRoutes.getMessage, ({ params }) => broker.getMessage(params.id)),
  ];
}

function answer(all: Binding[], { method, path, body = "" }: Call): unknown {
  const { pathname, searchParams } = new URL(path, "memory://broker");
  const found = all.find(({ route, pattern }) => route.method === method && pattern.test(pathname));
  if (!found) throw new Problem("not_found", `InMemoryQueue does not have the route ${method} ${pathname}.`);
  const { route, pattern, handle } = found;
  const params = Object.entries(pattern.exec(pathname)?.groups ?? {}).map(([name, text]) => [
    name,
    decodeURIComponent(text),
  ]);
  return handle({
    params: validate(route.params, Object.fromEntries(params), "path"),
    query: validate(route.query, Object.fromEntries(searchParams), "query"),
    body: BODY_READERS.get(route)?.(body) ?? validate(route.body, parseJson(body), "body"),
  });
}

/**
 * An in-memory broker behind the real routes and schemas, so that it refuses what the real one refuses. The schemas
 * need libraries. So the build puts this module into a file of its own, which is loaded by the first call.
 */
export function createMemoryApi(maxBodyBytes: number | undefined): MemoryApi {
  const broker = new MemoryBroker(maxBodyBytes);
  const all = bindings(broker);
  return {
    broker,
    call(call: Call): ReturnType<MemoryApi["call"]> {
      try {
        broker.runTimers();
        const reply = { answer: answer(all, call) };
        broker.runTimers();
        return reply;
      } catch (error) {
        if (error instanceof Problem) return { problem: error.toDocument() };
        throw error;
      }
    },
  };
}
