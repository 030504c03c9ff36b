import { parseJson } from "../../contract/json.ts";
import { Problem, type ProblemDocument } from "../../contract/problem.ts";
import { readPublishBody } from "../../contract/publish-body.ts";
import { API_PREFIX, type ParsedInput, type Route } from "../../contract/route.ts";
import { queueRoutes } from "../../contract/routes/queue.ts";
import { validate } from "../../contract/validate.ts";
import type { Call } from "../ground/call.ts";
import { MemoryBroker } from "./broker.ts";

export interface MemoryApi {
  broker: MemoryBroker;
  call(call: Call): { answer: unknown } | { problem: ProblemDocument };
}

interface Binding {
  route: Route;
  pattern: RegExp;
  handle(input: unknown): unknown;
}

function bind<R extends Route>(route: R, handle: (input: ParsedInput<R>) => unknown): Binding {
  return { route, pattern: new RegExp(`^${API_PREFIX}${route.path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`), handle };
}

function bindings(broker: MemoryBroker): Binding[] {
  return [
    bind(queueRoutes.publish, ({ params, body }) => ({
      messages: broker.publish(params.topic, "messages" in body ? body.messages : [body]),
    })),
    bind(queueRoutes.pull, ({ params, body }) => ({ deliveries: broker.pull(params.topic, params.group, body) })),
    bind(queueRoutes.ack, ({ params, body }) => ({
      results: body.acks.map((ack) => broker.ack(params.topic, params.group, ack)),
    })),
    bind(queueRoutes.putGroup, ({ params, body }) => broker.putGroup(params.topic, params.group, body).settings),
    bind(queueRoutes.cancelByKey, ({ params, body }) => broker.topic(params.topic).cancel(body.key)),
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
    body: route === queueRoutes.publish ? readPublishBody(body) : validate(route.body, parseJson(body), "body"),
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
