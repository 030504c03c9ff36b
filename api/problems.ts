import type { ServerResponse } from "node:http";
import type { FastifyReply } from "fastify";
import type { Ground } from "../broker/ground/ground.ts";
import { LIMITS } from "../contract/limits.ts";
import { Problem } from "../contract/problem.ts";

/** What the caller is told about any error. If the node is refusing work, the operator is told too. */
export function toProblem({ troubles }: Pick<Ground, "troubles">, error: unknown, topic?: string): Problem {
  return troubles.refuse(error instanceof Problem ? error : (explained(error) ?? error), topic);
}

/** Fastify and Drizzle wrap errors in their own. */
function explained(error: unknown): Problem | undefined {
  const { cause, statusCode, message } = error as Error & { statusCode?: number };
  if (cause instanceof Problem) return cause;
  if (statusCode === 413) {
    return new Problem(
      "too_large",
      `The request is over the limit of ${LIMITS.requestBytes} bytes (16 MiB). Send smaller batches.`,
    );
  }
  const isCallersFault = statusCode !== undefined && statusCode >= 400 && statusCode < 500;
  return isCallersFault ? new Problem("invalid_request", `${message}.`) : undefined;
}

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  if (problem.status === 429 || problem.status === 503)
    reply.header("retry-after", String(problem.extensions.retryAfterSeconds ?? 1));
  if (problem.status === 401) reply.header("www-authenticate", "Bearer");
  return reply.code(problem.status).type("application/problem+json").send(JSON.stringify(problem.toDocument()));
}

/** The same for a 503 that Fastify has not seen. */
export function writeRefusal(response: ServerResponse, problem: Problem): void {
  const body = JSON.stringify(problem.toDocument());
  const type = "application/problem+json; charset=utf-8";
  response.writeHead(problem.status, {
    "retry-after": "1",
    "content-type": type,
    "content-length": Buffer.byteLength(body),
  });
  response.end(body);
}
