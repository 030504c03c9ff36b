import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { eventually, httpApi, testDatabase } from "../support/broker.ts";
import { freePort } from "../support/free-port.ts";
import { startBrokerProcess, TOKEN } from "../support/process.ts";
import { rawClient } from "./raw-client.ts";

const CONNECTIONS = 1000;
const QUEUES_EACH = 5;

const peakMemoryMb = (pid: number) =>
  Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) / 1024);

test("1,000 connections that consume from 5,000 queues keep a node under 500 MB", { timeout: 400_000 }, async () => {
  const database = await testDatabase();
  const port = await freePort();
  const node = await startBrokerProcess({ databaseUrl: database.url, env: { GLASSMQ_AMQP_PORT: String(port) } });
  onTestFinished(() => node.stop("SIGKILL").then(database.drop), 120_000);
  const login = { port, username: "scale", password: TOKEN, virtualHost: "/" };

  const started = performance.now();
  const connecting = Array.from({ length: CONNECTIONS }, async (_, index) => {
    const client = await rawClient(login, { tune: { heartbeat: 0 } });
    await client.call(1, "channel.open");
    await client.call(1, "basic.qos", { prefetchCount: 10 });
    for (let count = 0; count < QUEUES_EACH; count++) {
      const queue = `q.${index}.${count}`;
      expect((await client.call(1, "queue.declare", { queue, durable: true })).name).toBe("queue.declare-ok");
      await client.call(1, "queue.bind", { queue, exchange: "amq.topic", routingKey: `${index}.*` });
      expect((await client.call(1, "basic.consume", { queue })).name).toBe("basic.consume-ok");
    }
    return client;
  });
  const clients = await Promise.all(connecting);
  const setUpSeconds = Math.round((performance.now() - started) / 1000);

  const ROUNDS = 5;
  for (let round = 0; round < ROUNDS; round++) {
    const exchanging = clients.map(async (client, index) => {
      client.publish(
        1,
        { exchange: "amq.topic", routingKey: `${(index + 1) % CONNECTIONS}.x` },
        Buffer.alloc(1024, "x"),
      );
      for (let count = 0; count < QUEUES_EACH; count++) {
        client.send(1, "basic.ack", await client.next(1, ({ name }) => name === "basic.deliver"));
      }
    });
    await Promise.all(exchanging);
  }
  const api = httpApi(node.url);
  await eventually(
    async () => (await api.get("/topics/amqp")).counts.succeeded === ROUNDS * CONNECTIONS * QUEUES_EACH,
    60_000,
  );
  for (const path of ["/overview", "/topics/amqp/queues", "/topics/amqp/bindings"]) await api.get(path);
  expect((await api.get("/topics/amqp/connections")).total).toBe(CONNECTIONS);

  const peakMb = peakMemoryMb(node.pid);
  console.log(`Set up in ${setUpSeconds} s. Peak memory ${peakMb} MB.`);
  expect(peakMb).toBeLessThan(500);
  expect(node.stderr()).not.toMatch(/"level":"(error|fatal)"/);
  for (const client of clients) client.socket.destroy();
});
