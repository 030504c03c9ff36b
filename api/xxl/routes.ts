import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Actor } from "../../broker/access/actor.ts";
import type { Broker } from "../../broker/broker.ts";
import { NothingToPull } from "../../broker/xxl/pull.ts";
import { decodeBody } from "../../contract/json.ts";
import { Problem } from "../../contract/problem.ts";
import { toProblem } from "../problems.ts";
import { Unnamed, XXL_CALLS } from "./calls.ts";
import { parseXxlJson } from "./wire.ts";

const PREFIXES = ["", "/xxl-mq-admin", "/xxl-mq"];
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
  async function onRequest(request: FastifyRequest): Promise<void> {
    const token = request.headers["xxl-mq-access-token"] ?? request.headers.xxl_mq_access_token;
    request.setDecorator("actor", await broker.authenticator.authenticate({ token: token?.toString() }));
  }

  for (const prefix of PREFIXES) {
    for (const [name, call] of Object.entries(XXL_CALLS)) {
      app.post(`${prefix}/openapi/${name}`, { errorHandler, onRequest }, async (request, reply) => {
        const actor = request.getDecorator<Actor>("actor");
        const body = parseXxlJson(decodeBody(request.body as Buffer | undefined));
        return {
          code: 200,
          msg: null,
          data: await call({ broker, actor, body, hasHungUp: () => reply.raw.destroyed }),
        };
      });
    }
    refuse(`${prefix}/openapi`, UPGRADE);
    refuse(`${prefix}/openapi/*`, `There is no such call. The calls are: ${Object.keys(XXL_CALLS).join(", ")}.`);
  }
}
