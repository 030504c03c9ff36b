import http from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { testDatabase } from "../support/broker.ts";
import { startBrokerProcess } from "../support/process.ts";

const LIMIT = 12_000;

test("with as many pulls waiting as a node takes, publishes, extends and acks still get in", async () => {
  const database = await testDatabase();
  const broker = await startBrokerProcess({ databaseUrl: database.url });
  const agent = new http.Agent({ keepAlive: true });
  onTestFinished(async () => {
    agent.destroy();
    await broker.stop();
    await database.drop();
  });
  const headers = { authorization: `Bearer ${broker.token}` };
  const post = (path: string, body: object) =>
    fetch(`${broker.url}/api/v1/topics/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  await post("busy/messages", { data: "x" });
  const [{ receipt }] = (await (await post("busy/groups/g/pull", { leaseMs: 600_000 })).json()).deliveries;
  await post("idle/groups/g/pull", {});

  let refused = 0;
  const errors: string[] = [];
  const wait = () =>
    http
      .request(`${broker.url}/api/v1/topics/idle/groups/g/pull`, { method: "POST", headers, agent }, (response) => {
        if (response.statusCode === 429) refused++;
        else response.once("end", wait);
        response.resume();
      })
      .on("error", (error) => errors.push(error.message))
      .end('{"waitMs":30000}');
  for (let opened = 0; opened < LIMIT + 100; opened += 100)
    await Promise.all(Array.from({ length: 100 }, () => new Promise((sent) => wait().once("finish", sent))));
  await expect.poll(() => refused + errors.length, { timeout: 120_000 }).toBeGreaterThan(0);
  expect(errors).toEqual([]);

  expect((await post("busy/messages", { data: "y" })).status).toBe(201);
  const extended = await post("busy/groups/g/extend", { receipts: [receipt] });
  expect((await extended.json()).results).toMatchObject([{ status: "ok" }]);
  const acked = await post("busy/groups/g/ack", { acks: [{ receipt, outcome: "success" }] });
  expect((await acked.json()).results).toEqual([{ status: "ok" }]);
}, 180_000);
