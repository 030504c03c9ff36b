import type { FastifyInstance } from "fastify";
import type { Ground } from "../broker/ground/ground.ts";
import { Readiness } from "../broker/health/readiness.ts";

export function addHealth(app: FastifyInstance, ground: Ground): void {
  const readiness = new Readiness(ground);
  app.get("/healthz", async () => ({ status: "ok" }));
  app.get("/readyz", async () => {
    await readiness.check();
    return { status: "ok" };
  });
}
