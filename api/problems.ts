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

function headersOf({ status, extensions }: Problem): Record<string, string> {
  const headers: Record<string, string> = { "content-type": "application/problem+json; charset=utf-8" };
  if (status === 429 || status === 503) headers["retry-after"] = String(extensions.retryAfterSeconds ?? 1);
  if (status === 401) headers["www-authenticate"] = "Bearer";
  return headers;
}

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  return reply.code(problem.status).headers(headersOf(problem)).send(JSON.stringify(problem.toDocument()));
}

/** The same for a request that Fastify has not seen. */
export function writeProblem(response: ServerResponse, problem: Problem): void {
  const body = JSON.stringify(problem.toDocument());
  response.writeHead(problem.status, { ...headersOf(problem), "content-length": Buffer.byteLength(body) }).end(body);
}
