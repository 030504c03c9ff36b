import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import type { Actor } from "../broker/access/actor.ts";
import type { Broker } from "../broker/broker.ts";
import { TIME_HEADER } from "../contract/console-host.ts";
import { LIMITS } from "../contract/limits.ts";
import { Problem } from "../contract/problem.ts";
import { API_PREFIX, type Route } from "../contract/route.ts";
import { type RouteName, routes } from "../contract/routes/index.ts";
import { discardBody } from "./admission/free-bodies.ts";
import { type Admission, addAdmission, BUSY } from "./admission.ts";
import { bodyTextOf } from "./body-text.ts";
import { credentialsOf } from "./credentials.ts";
import { dispatch } from "./dispatch.ts";
import { type Call, Download } from "./handler.ts";
import { addHealth } from "./health.ts";
import { addMetrics } from "./metrics.ts";
import { openApiHandler } from "./openapi.ts";
import { sendProblem, toProblem, writeProblem } from "./problems.ts";
import { addXxlRoutes } from "./xxl/routes.ts";

export type Fallback = (request: IncomingMessage, response: ServerResponse) => void;

const OURS = /^\/(?:api\/|(?:healthz|readyz|metrics)(?:\?|$)|(?:xxl-mq(?:-admin)?\/\/?)?openapi(?:[/?]|$))/;

/** What may stand before a route: the whole address, as for a proxy, or the last slash of a base URL. */
const BEFORE_ROUTE = /^(?:https?:\/\/[^/]*)?\/+/;

const READ_HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

/** A caller whose token is revoked counts as having hung up. */
function listenForEnd(broker: Broker, request: FastifyRequest, { raw }: FastifyReply, listener: () => void): void {
  const { token } = credentialsOf(request);
  const unwatch = token ? broker.revocations.watch(token, listener) : undefined;
  // Once the caller has closed its side, no answer is sent any more.
  const { socket } = request.raw;
  socket.once("end", listener);
  raw.once("close", () => {
    socket.off("end", listener);
    unwatch?.();
    if (!raw.writableEnded) listener();
  });
}

function addRoute(app: FastifyInstance, broker: Broker, admission: Admission, name: RouteName, route: Route): void {
  app.route({
    method: route.method,
    url: API_PREFIX + route.path.replace(/\{(\w+)\}/g, ":$1"),
    // Before the body is read, so that a stranger cannot make the broker hold one.
    async onRequest(request: FastifyRequest): Promise<void> {
      request.setDecorator("actor", await broker.authenticator.authenticate(credentialsOf(request)));
    },
    async handler(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
      const call: Call = {
        broker,
        actor: request.getDecorator<Actor>("actor"),
        headers: request.headers,
        source: bodyTextOf(request),
        pullBytes: admission.pullBytes(),
        onHangUp(listener: () => void): void {
          if (reply.raw.destroyed) listener();
          else listenForEnd(broker, request, reply, listener);
        },
      };
      const result = await dispatch(name, call, request.params, request.query);
      reply.code(route.status ?? 200);
      if (route.method === "GET") reply.headers(READ_HEADERS).header(TIME_HEADER, broker.clock.now());
      return result instanceof Download ? reply.headers(result.headers).send(result.content) : result;
    },
  });
}

function refuseUnknown(app: FastifyInstance, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const url = request.url.replace(/\?.*/, "");
  const allowed = (["GET", "POST", "PUT", "DELETE"] as const)
    .filter((method) => app.findRoute({ method, url }))
    .join(", ");
  if (allowed)
    return sendProblem(
      reply.header("allow", allowed),
      new Problem("method_not_allowed", `This path takes ${allowed}, not ${request.method}.`),
    );
  return sendProblem(
    reply,
    new Problem("not_found", `There is no such route. ${API_PREFIX}/openapi.json lists them all.`),
  );
}

/** The HTTP server. It answers the API itself, 30 times as fast as Next.js would, and gives `fallback` the rest. */
export function createApi(broker: Broker, fallback?: Fallback): FastifyInstance {
  const app: FastifyInstance = Fastify({
    bodyLimit: LIMITS.requestBytes,
    return503OnClosing: false,
    // Longer than any valid name, so that validation gets to say what is wrong.
    routerOptions: { maxParamLength: 16_384 },
    frameworkErrors: (error, _, reply) => void sendProblem(reply, toProblem(broker, error)),
    serverFactory: (handle) =>
      createServer({ keepAliveTimeout: 75_000 }, (request, response) => {
        const url = (request.url ?? "").replace(BEFORE_ROUTE, "/");
        if (fallback && !OURS.test(url)) return fallback(request, response);
        request.url = url;
        // In a flood nearly all requests end here, and a node that cannot refuse them as fast as they come stops accepting.
        if (admission.turnsAway(request)) {
          discardBody(request);
          return writeProblem(response, toProblem(broker, BUSY));
        }
        // Bodies are JSON whatever this says, and Fastify refuses a value that it cannot parse.
        delete request.headers["content-type"];
        handle(request, response);
      }),
  });
  app.decorateRequest("actor", null);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, bytes, done) => done(null, bytes));
  app.setErrorHandler((error, { params }, reply) =>
    sendProblem(reply, toProblem(broker, error, (params as { topic?: string } | undefined)?.topic)),
  );
  app.server.on("drop", () => {
    const detail = `A node has ${app.server.maxConnections} connections open, and drops new ones. Add a node.`;
    broker.troubles.report({ reason: "rate_limited", detail });
  });
  app.setNotFoundHandler((request, reply) => refuseUnknown(app, request, reply));
  app.addHook("preClose", async () => broker.endLongPolls());

  const admission = addAdmission(app);
  for (const [name, route] of Object.entries<Route>(routes)) addRoute(app, broker, admission, name as RouteName, route);
  app.get(`${API_PREFIX}/openapi.json`, openApiHandler(broker.options.publicUrl));
  addHealth(app, broker);
  addMetrics(app, broker);
  addXxlRoutes(app, broker);
  return app;
}
