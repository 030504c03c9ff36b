import type { Channel, GetMessage } from "amqplib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { eventually } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, openTopic } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

/** `work` dead-letters to each of the parking queues, under another routing key. */
async function open(...parking: string[]) {
  const client = await openTopic(mq, parking);
  const { topic, channel } = client;
  await channel.assertQueue("work", { deadLetterExchange: "amq.fanout", deadLetterRoutingKey: "dead" });
  await channel.bindQueue("work", "amq.topic", "order.*");
  for (const queue of parking) await channel.bindQueue(queue, "amq.fanout", "");
  const next = (queue: string) => eventually(() => channel.get(queue)) as Promise<GetMessage>;
  const pendingIn = async (group: string, count = 1) =>
    await eventually(async () => {
      const { deliveries } = await mq.get(`/deliveries?topic=${topic}&group=${group}&state=pending`);
      return deliveries.length === count && deliveries;
    });
  const reject = async (body: string) => {
    channel.publish("amq.topic", "order.paid", Buffer.from(body), { headers: { n: 1 } });
    channel.reject(await next("work"), false);
  };
  return { ...client, next, pendingIn, reject };
}

test("a redrive sends a copy back once, to the queue that it died in and as it first came", async () => {
  const { channel, next, pendingIn, reject } = await open("parked", "audit");
  await reject("a");
  const [{ id, diedIn }] = await pendingIn("parked");
  expect(diedIn).toBe("work");
  expect((await mq.get(`/messages/${id}`)).deliveries[0].returnsTo).toBe("work");

  await mq.post(`/messages/${id}/redrive`, {});
  expect(await next("work")).toMatchObject({
    content: Buffer.from("a"),
    fields: { exchange: "amq.topic", routingKey: "order.paid", messageCount: 0 },
    properties: { headers: { n: 1, "x-death": [{ count: 1, queue: "work" }] } },
  });
  expect((await channel.checkQueue("parked")).messageCount).toBe(0);
  expect((await mq.request("POST", `/messages/${id}/redrive`, {})).status).toBe(409);
  const { copies } = await mq.get(`/messages/${id}`);
  expect((await mq.get(`/messages/${copies[0].id}`)).deliveries).toMatchObject([
    { group: "work", history: [{ event: "published" }, { event: "redriven" }, { event: "leased" }] },
  ]);
});

test("an operation empties a dead-letter queue of its dead letters, and follows how they end", async () => {
  const { topic, channel, next, pendingIn, reject } = await open("parked");
  channel.sendToQueue("parked", Buffer.from("never died"));
  for (const body of ["a", "b", "c"]) await reject(body);
  await pendingIn("parked", 4);
  const filter = { topic, group: "parked" };
  const { id } = await mq.post("/operations", { action: "redrive", filter, start: true, ratePerSecond: 50 });
  channel.ack(await next("work"));
  channel.ack(await next("work"));
  channel.reject(await next("work"), false);
  await expect
    .poll(() => mq.get(`/operations/${id}`), { timeout: 10_000 })
    .toMatchObject({ state: "done", total: 3, applied: 3, skipped: 0, outcomes: { succeeded: 2, dead: 1 } });
  await pendingIn("parked", 2);
});

test("the queue that only delayed a message is not where it died", async () => {
  const { topic, channel, next, pendingIn } = await open("parked");
  await channel.assertQueue("plain");
  await channel.assertQueue("delay", { messageTtl: 1, deadLetterExchange: "" });
  await channel.assertExchange("later", "fanout");
  await channel.bindQueue("delay", "later", "");
  for (const queue of ["work", "plain"]) {
    channel.publish("later", queue, Buffer.from(queue));
    channel.reject(await next(queue), false);
  }
  expect(await pendingIn("parked")).toMatchObject([{ diedIn: "work" }]);
  const dead = await eventually(
    async () => (await mq.get(`/deliveries?topic=${topic}&group=plain&state=dead`)).deliveries[0],
  );
  await mq.post(`/messages/${dead.id}/redrive`, {});
  expect(await pendingIn("plain")).toMatchObject([{ id: dead.id }]);
});

const redrive = async (filter: object, rest: object = {}) => {
  const { id } = await mq.post("/operations", { action: "redrive", filter, start: true, ...rest });
  return eventually(async () => {
    const receipt = await mq.get(`/operations/${id}`);
    return receipt.state === "done" && receipt;
  });
};

test("a copy in two dead-letter queues goes back once, also when a rate parts its deliveries", async () => {
  const { topic, channel, pendingIn, reject } = await open("parked", "audit");
  for (const body of ["a", "b", "c"]) await reject(body);
  await pendingIn("audit", 3);
  expect(await redrive({ topic, state: "pending" }, { ratePerSecond: 20 })).toMatchObject({ applied: 6 });
  for (const [queue, messageCount] of [
    ["work", 3],
    ["parked", 0],
    ["audit", 0],
  ] as const)
    expect(await channel.checkQueue(queue)).toMatchObject({ messageCount });
});

test("a redrive leaves delayed work in its queue", async () => {
  const { topic, channel, pendingIn } = await open("parked");
  await channel.assertQueue("delay", { messageTtl: 1, deadLetterExchange: "", deadLetterRoutingKey: "work" });
  channel.sendToQueue("delay", Buffer.from("due"));
  const [{ id }] = await pendingIn("work");
  expect((await mq.get(`/messages/${id}`)).deliveries[0].returnsTo).toBeUndefined();
  expect(await redrive({ topic, group: "work" })).toMatchObject({ total: 0 });
});

test("a redrive finds dead letters behind a newer message, and pushes nothing out of their full queue", async () => {
  const { topic, channel, send, next, pendingIn } = await open("parked");
  await channel.assertQueue("short", { maxLength: 2, deadLetterExchange: "", deadLetterRoutingKey: "parked" });
  await send("short", "dead");
  channel.reject(await next("short"), false);
  await pendingIn("parked");
  await send("parked", "the application's own");
  await send("short", "live", "live");
  expect(await redrive({ topic, group: "parked" })).toMatchObject({ applied: 1 });
  expect(await channel.checkQueue("short")).toMatchObject({ messageCount: 3 });
});

const into = (queue: string, options = {}) => ({ deadLetterExchange: "", deadLetterRoutingKey: queue, ...options });
const subscribeOnce = async (channel: Channel, queue: string) =>
  channel.cancel((await channel.consume(queue, () => {})).consumerTag);

test("delayed work stays although its delay queue was looked into, or holds a message without a TTL", async () => {
  const { topic, channel, send, pendingIn } = await open("parked");
  await channel.assertQueue("delay", into("work"));
  channel.sendToQueue("delay", Buffer.from("due"), { expiration: 1 });
  await pendingIn("work");
  await channel.get("delay");
  await send("delay", "stray");
  await mq.advance(0, "consumers");
  expect(await redrive({ topic, group: "work" })).toMatchObject({ total: 0 });
});

test("a retry that has waited and gone on to another queue stays there, until that one's consumer is forgotten", async () => {
  const { topic, channel, pendingIn, reject } = await open();
  await channel.assertQueue("slow");
  await subscribeOnce(channel, "slow");
  await channel.assertQueue("wait", into("slow", { messageTtl: 1 }));
  await channel.bindQueue("wait", "amq.fanout", "");
  await reject("a");
  await pendingIn("slow");
  await mq.advance(0, "consumers");
  expect(await redrive({ topic, group: "slow" })).toMatchObject({ total: 0 });
  await mq.broker.db.run(
    sql`DELETE c FROM consumers c JOIN topic_groups g ON g.id = c.group_id WHERE g.topic_name = ${topic}`,
  );
  expect(await redrive({ topic, group: "slow" })).toMatchObject({ total: 1 });
});

test.each([
  ["the second, after a delay", "second"],
  ["the first, before a wait", "first"],
])("of two queues in which it expired, it died in the one with a consumer: %s", async (_, consumed) => {
  const { channel, send, pendingIn } = await open("parked");
  await channel.assertQueue("first", into("second", { messageTtl: 1 }));
  await channel.assertQueue("second", into("parked", { messageTtl: 1 }));
  await subscribeOnce(channel, consumed);
  await send("first", "a");
  expect(await pendingIn("parked")).toMatchObject([{ diedIn: consumed }]);
});

test("expired messages can be redriven after a look into their dead-letter queue", async () => {
  const { topic, channel, send, next, pendingIn } = await open("parked");
  await channel.assertQueue("unattended", into("parked", { messageTtl: 1 }));
  await send("unattended", "a", "b");
  await pendingIn("parked", 2);
  channel.nack(await next("parked"));
  await pendingIn("parked", 2);
  await mq.advance(0, "consumers");
  expect(await mq.post("/operations", { action: "redrive", filter: { topic, group: "parked" } })).toMatchObject({
    total: 2,
  });
});

test("a copy that died again in two dead-letter queues goes back once, and is not reported as dead", async () => {
  const { topic, channel, next, pendingIn, reject } = await open("parked", "audit");
  await reject("a");
  const [{ id }] = await pendingIn("parked");
  for (const queue of ["parked", "audit"]) channel.reject(await next(queue), false);
  await expect.poll(async () => (await mq.get(`/deliveries?topic=${topic}&state=dead`)).deliveries).toHaveLength(2);
  const operation = await mq.post("/operations", { action: "redrive", filter: { topic }, start: true });
  channel.ack(await next("work"));
  await expect
    .poll(async () => (await mq.get(`/operations/${operation.id}`)).outcomes, { timeout: 10_000 })
    .toMatchObject({ succeeded: 1, cancelled: 1, dead: 0 });
  expect((await mq.request("POST", `/messages/${id}/redrive`, {})).status).toBe(409);
  expect(await channel.checkQueue("work")).toMatchObject({ messageCount: 0 });
});

test("a copy does not go back again after the queue that it went back from is deleted", async () => {
  const { topic, channel, pendingIn, reject } = await open("parked", "audit");
  await reject("a");
  const [{ id }] = await pendingIn("audit");
  await redrive({ topic, group: "parked" });
  await channel.deleteQueue("parked");
  await mq.advance(60_000, "retention");
  expect((await mq.get(`/messages/${id}`)).deliveries).toEqual([
    expect.not.objectContaining({ returnsTo: expect.anything() }),
  ]);
  await redrive({ topic, group: "audit" });
  expect(await channel.checkQueue("work")).toMatchObject({ messageCount: 1 });
});
