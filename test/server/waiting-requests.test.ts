import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { addAdmission } from "../../api/admission.ts";
import { eventually } from "../support/broker.ts";

test("waiting requests at their limit keep out only each other, and give up their connections", async () => {
  const app = Fastify({ forceCloseConnections: true });
  onTestFinished(() => app.close());
  addAdmission(app, { waiting: 2, working: 1 });
  let waiting = 0;
  const wait = () => new Promise(() => waiting++);
  app
    .post("/:group/pull", wait)
    .get("/read", wait)
    .post("/:group/ack", async () => "ok");
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  for (const request of [fetch(`${url}/g/pull`, { method: "POST" }), fetch(`${url}/read?waitMs=1`)])
    request.catch(() => {});
  await eventually(() => waiting === 2);

  const refused = await fetch(`${url}/g/pull`, { method: "POST" });
  expect([refused.status, refused.headers.get("connection")]).toEqual([429, "close"]);
  expect((await fetch(`${url}/g/ack`, { method: "POST" })).status).toBe(200);
});
