import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Actor } from "../../broker/access/actor.ts";
import type { Broker } from "../../broker/broker.ts";
import { NothingToPull } from "../../broker/xxl/instances.ts";
import { Problem } from "../../contract/problem.ts";
import { bodyTextOf } from "../body-text.ts";
import { toProblem } from "../problems.ts";
import { Unnamed, XXL_CALLS } from "./calls.ts";
import { type Hold, holdFromNow } from "./hold.ts";
import { parseXxlJson } from "./wire.ts";

/** The client adds "/openapi" to its address, even if that ends in a slash. */
const PREFIXES = ["", "/xxl-mq-admin", "/xxl-mq"].flatMap((prefix) => [prefix, `${prefix}/`]);
const UPGRADE = "This is the protocol of XXL-MQ 1.4 to 1.7. GlassMQ serves that of 1.9: upgrade the client.";

function refusal(broker: Broker, error: unknown): { code: number; msg: string } {
  if (error instanceof Unnamed) return { code: 401, msg: error.message };
  if (error instanceof NothingToPull) return { code: 402, msg: error.message };
  const { code, message } = toProblem(broker, error);
  return {
    code: 500,
    msg: code === "unauthenticated" ? "The access token is not a valid GlassMQ API token." : message,
  };
}

/** Serves XXL-MQ clients. They expect HTTP 200 whatever happens, with the outcome in `code`. */
export function addXxlRoutes(app: FastifyInstance, broker: Broker): void {
  const errorHandler = (error: unknown, _: FastifyRequest, reply: FastifyReply): void => {
    reply.code(200).send({ ...refusal(broker, error), data: null });
  };
  const refuse = (url: string, detail: string): void => {
    const fail = (): Promise<never> => Promise.reject(new Problem("not_found", detail));
    app.post(url, { errorHandler, onRequest: fail }, fail);
  };
  const holds = new WeakMap<FastifyRequest, Hold>();
  async function onRequest(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const token = (request.headers["xxl-mq-access-token"] ?? request.headers.xxl_mq_access_token)?.toString();
    const hold = holdFromNow(() => reply.raw.destroyed);
    holds.set(request, hold);
    // Checking a token needs the database too.
    request.setDecorator("actor", await hold(() => broker.authenticator.authenticate({ token })));
  }

  for (const prefix of PREFIXES) {
    for (const [name, call] of Object.entries(XXL_CALLS)) {
      app.post(`${prefix}/openapi/${name}`, { errorHandler, onRequest }, async (request, reply) => {
        const actor = request.getDecorator<Actor>("actor");
        const source = bodyTextOf(request);
        const hold = holds.get(request) as Hold;
        const hasHungUp = (): boolean => reply.raw.destroyed;
        const data = await call({ broker, actor, source, body: parseXxlJson(source), hold, hasHungUp });
        return { code: 200, msg: null, data };
      });
    }
    refuse(`${prefix}/openapi`, UPGRADE);
    refuse(`${prefix}/openapi/*`, `There is no such call. The calls are: ${Object.keys(XXL_CALLS).join(", ")}.`);
  }
}
