import type { FastifyInstance } from "fastify";

const DRAIN_MS = 20_000;

/**
 * Node.js closes only the connections that are idle at the moment of closing, so later ones are swept. One that has not
 * sent its first request never counts as idle, and goes at the deadline.
 */
export async function drain(app: FastifyInstance): Promise<void> {
  const sweep = setInterval(() => app.server.closeIdleConnections(), 20);
  const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
  await app.close().finally(() => {
    clearInterval(sweep);
    clearTimeout(deadline);
  });
}
