import type { IncomingMessage } from "node:http";
import { type Readable, Transform } from "node:stream";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { LIMITS } from "../contract/limits.ts";
import { Problem } from "../contract/problem.ts";
import { API_PREFIX } from "../contract/route.ts";
import { acceptFirst } from "./admission/accept-first.ts";
import { discardBody, free } from "./admission/free-bodies.ts";
import { Lane } from "./admission/lane.ts";
import { limitSlowClients } from "./admission/slow-clients.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

/** Bodies up to this size are always read: acks and small publishes must get past large uploads that crawl. */
const SMALL_BYTES = 16 * KIB;
/** Of larger bodies, the bytes that may be held at once, counted as they arrive. */
const HELD_BYTES = 64 * MIB;
/**
 * A body takes several times its size while it is parsed and written, so far less is worked on than is held.
 * The queue is short because a refusal that comes late makes clients open yet more connections. In a flood only a
 * few publishes are worked on at once, or they would leave no time for the pulls and acks that finish the work.
 */
const WORK = { capacity: 2 * MIB, floodCapacity: 96 * KIB, maxWaiting: 128, maxWaitMs: 5000 };
/** What the smallest publish counts as, which allows 2,048 of them at once. */
const MIN_BYTES = KIB;
/** Requests that may wait are counted apart, so that they never keep out the acks and publishes that would end their wait. */
const MOST_OPEN = { waiting: 12_000, working: 12_000 };

const PUBLISH_PATH = new RegExp(`^${API_PREFIX}/topics/[^/?]+/messages(?:\\?|$)`);

export const BUSY = new Problem(
  "overloaded",
  "This node has more work than it can take. Nothing was stored; try again shortly.",
);

/** A full answer takes several times its size while it is made, and holds up the refusals meanwhile. */
const FLOOD_PULL_BYTES = 2 * MIB;

export interface Admission {
  /** Whether this is a publish that has no chance now. It is to be refused as `BUSY` before Fastify sees it. */
  turnsAway(request: IncomingMessage): boolean;
  /** The most that a pull may return now. */
  pullBytes(): number;
}

/** Sheds load before it costs memory. Only publishes and large bodies queue, so acks, pulls and pages still pass. */
export function addAdmission(app: FastifyInstance, mostOpen = MOST_OPEN): Admission {
  const lane = new Lane(WORK);
  const open = { waiting: 0, working: 0 };
  let heldBytes = 0;
  limitSlowClients(app.server);
  acceptFirst(app.server, lane);

  function metered(payload: Readable, reply: FastifyReply): Readable {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const meter = new Transform({
      transform(chunk: Buffer, _encoding, pass): void {
        // A list of tiny ones would take far more memory than is counted.
        if (chunk.length > SMALL_BYTES) chunks.push(chunk);
        bytes += chunk.length;
        heldBytes += chunk.length;
        pass(bytes > SMALL_BYTES && heldBytes > HELD_BYTES ? BUSY : null, chunk);
      },
    });
    const letGo = (): void => {
      payload.unpipe(meter).resume();
      meter.destroy();
      heldBytes -= bytes;
      bytes = 0;
    };
    // By then Fastify has copied them into the body, or given up.
    meter.on("error", letGo).on("close", () => chunks.splice(0).forEach(free));
    reply.raw.once("close", letGo);
    return payload.once("error", (error) => meter.destroy(error)).pipe(meter);
  }

  app.addHook("preParsing", (request, reply, payload, done) => {
    const { "content-length": length = 0, "transfer-encoding": chunked } = request.headers;
    const kind = mayWait(request) ? "waiting" : "working";
    // An oversized request gets its 413 unread. A 503 would invite the client to send it again.
    if ((request.method === "GET" && kind === "working") || reply.raw.destroyed || Number(length) > LIMITS.requestBytes)
      return done();
    if (open[kind] >= mostOpen[kind]) {
      // Its connection must not keep a publisher out either.
      if (kind === "waiting") reply.raw.shouldKeepAlive = false;
      const what = kind === "waiting" ? "pulls and other waiting requests" : "requests";
      return done(
        new Problem("rate_limited", `This node has ${mostOpen[kind]} ${what} open. Try again, or add a node.`),
      );
    }
    open[kind]++;
    reply.raw.once("close", () => open[kind]--);

    done(null, chunked || Number(length) > SMALL_BYTES ? metered(payload, reply) : payload);
  });

  // The room is given back when the work ends, not when the client hangs up, or impatient clients would lift the limit.
  app.addHook("onRoute", (route) => {
    const { handler } = route;
    const publishes = isPublish(route);
    route.handler = function (request, reply): unknown {
      const body = request.body as Buffer | undefined;
      const bytes = body?.length ?? 0;
      if (!publishes && bytes < MIB) return handler.call(this, request, reply);
      const counted = Math.max(bytes, MIN_BYTES);
      return new Promise((resolve) => lane.enter(counted, resolve)).then(async (admitted) => {
        try {
          if (!admitted) throw BUSY;
          return await handler.call(this, request, reply);
        } finally {
          if (admitted) lane.leave(counted);
          if (body) free(body);
        }
      });
    };
  });

  // Fastify hangs up after refusing a body, and a client that is still sending then sees a reset instead of the reason.
  app.addHook("onError", (request, reply, _error, done) => {
    if (reply.raw.shouldKeepAlive) reply.removeHeader("connection");
    discardBody(request.raw);
    done();
  });

  return {
    turnsAway(request: IncomingMessage): boolean {
      const bytes = Number(request.headers["content-length"] ?? 0);
      return isPublish(request) && bytes <= LIMITS.requestBytes && lane.turnsAway(bytes);
    },
    pullBytes: () => (lane.isFlooded ? FLOOD_PULL_BYTES : LIMITS.responseBytes),
  };
}

function mayWait({ method, routeOptions, query }: FastifyRequest): boolean {
  return method === "GET" ? "waitMs" in (query as object) : routeOptions.url?.endsWith("/:group/pull") === true;
}

/** Takes a request or a route. */
function isPublish({ method, url = "" }: { method?: unknown; url?: string }): boolean {
  return method === "POST" && PUBLISH_PATH.test(url);
}
