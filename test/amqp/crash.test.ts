import { expect, onTestFinished, test } from "vitest";
import { testDatabase } from "../support/broker.ts";
import { freePort } from "../support/free-port.ts";
import { startBrokerProcess, TOKEN } from "../support/process.ts";
import { rawClient } from "./raw-client.ts";

test("a node that starts after a crash has freed its own queues, and no other node's", {
  timeout: 60_000,
}, async () => {
  const database = await testDatabase();
  onTestFinished(database.drop);
  const start = async (port: number) => {
    const node = await startBrokerProcess({ databaseUrl: database.url, env: { GLASSMQ_AMQP_PORT: String(port) } });
    onTestFinished(async () => void (await node.stop("SIGKILL")));
    const client = await rawClient({ port, username: "app", password: TOKEN, virtualHost: "/" });
    await client.call(1, "channel.open");
    const own = async (queue: string) => (await client.call(1, "queue.declare", { queue, exclusive: true })).name;
    const consumeAlone = async () => {
      await client.call(1, "queue.declare", { queue: "work", durable: true });
      return (await client.call(1, "basic.consume", { queue: "work", exclusive: true })).name;
    };
    return { node, own, consumeAlone };
  };
  const port = await freePort();
  const [crashing, peer] = [await start(port), await start(await freePort())];
  expect(await crashing.own("replies")).toBe("queue.declare-ok");
  expect(await crashing.consumeAlone()).toBe("basic.consume-ok");
  expect(await peer.own("peer")).toBe("queue.declare-ok");
  await crashing.node.stop("SIGKILL");

  const restarted = await start(port);
  expect(await restarted.own("replies")).toBe("queue.declare-ok");
  expect(await restarted.consumeAlone()).toBe("basic.consume-ok");
  expect(await restarted.own("peer")).toBe("channel.close");
});
