import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, groupPath, unique } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";
import { type AmqpBroker, amqpBroker, bodiesOf, connect, openTopic } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

const open = (...queues: string[]) => openTopic(mq, queues);

test("expiry into a dead-letter exchange is no death, but with nowhere to go it is", async () => {
  const { topic, channel, send } = await open("work");
  await channel.assertQueue("wait", { messageTtl: 60_000, deadLetterExchange: "", deadLetterRoutingKey: "work" });
  await channel.assertQueue("lost", { messageTtl: 60_000, deadLetterExchange: "missing" });
  await send("wait", "delayed");
  await send("lost", "dies");
  await mq.advance(60_000);
  expect(await mq.counts(topic, "work")).toMatchObject({ pending: 1 });
  expect(await mq.counts(topic, "wait")).toMatchObject({ pending: 0, dead: 0 });
  await mq.broker.upkeep.run();
  const diedIn = async (group: string) =>
    (await mq.get(`${groupPath(topic, group)}/series`)).points.reduce((sum: number, { dead }: any) => sum + dead, 0);
  expect([await diedIn("wait"), await diedIn("lost")]).toEqual([0, 1]);
  expect((await mq.get(`/errors?topic=${topic}`)).errors).toMatchObject([{ dead: 1 }]);
});

test("a delayed exchange holds a message for its x-delay, but not on a way that has none", async () => {
  const { topic, channel } = await open("slow", "quick");
  await channel.assertExchange("later", "x-delayed-message", { arguments: { "x-delayed-type": "direct" } });
  await channel.bindQueue("slow", "later", "k");
  await channel.bindExchange("later", "amq.fanout", "");
  await channel.bindQueue("quick", "amq.fanout", "");
  channel.publish("amq.fanout", "k", Buffer.from("later"), { headers: { "x-delay": 60_000 } });
  channel.publish("later", "k", Buffer.from("now"));
  await channel.waitForConfirms();
  expect(await mq.counts(topic, "slow")).toMatchObject({ scheduled: 1, pending: 1 });
  expect(await mq.counts(topic, "quick")).toMatchObject({ scheduled: 0, pending: 1 });
  await mq.advance(60_000);
  expect((await mq.pull(topic, "slow")).map(({ data }) => data)).toEqual(["now", "later"]);
});

test("a policy applies to queues that exist and that come, and a redeclare need not know of it", async () => {
  const { topic, path, channel, send } = await open("a.old", "dead");
  await send("a.old", "12345", "67890");
  const definition = {
    "max-length-bytes": 12,
    "message-ttl": 9_000_000,
    "dead-letter-exchange": "",
    "dead-letter-routing-key": "dead",
  };
  await mq.put(`${path}/policies/p`, { pattern: "^a\\.", definition });
  await channel.assertQueue("a.old");
  await channel.assertQueue("a.new", { messageTtl: 5000 });
  await send("a.old", "abc");
  expect((await mq.pull(topic, "dead")).map(({ data }) => data)).toEqual(["12345"]);
  const ttls = async () => (await mq.get(`${path}/groups`)).groups.map(({ ttlMs }: any) => ttlMs);
  expect(await ttls()).toEqual([5000, 9_000_000, null]);
  await mq.delete(`${path}/policies/p`);
  expect(await ttls()).toEqual([5000, null, null]);
});

test("a stream queue drops what is past its age, and a deleted one leaves no message", async () => {
  const { channel, send, consume } = await open();
  await channel.assertQueue("s", { arguments: { "x-queue-type": "stream", "x-max-age": "1m" } });
  await send("s", "old");
  mq.broker.clock.advance(61_000);
  for (const value of ["eu", "us"])
    channel.sendToQueue("s", Buffer.from(value), { headers: { "x-stream-filter-value": value } });
  await channel.waitForConfirms();
  await mq.advance(0, "amqp-streams");
  await channel.prefetch(5);
  const all = await consume("s", { arguments: { "x-stream-offset": 0 } });
  const filtered = await consume("s", { arguments: { "x-stream-offset": "first", "x-stream-filter": "us" } });
  expect((await all.received(2)).map(({ properties }) => properties.headers?.["x-stream-offset"])).toEqual([1, 2]);
  expect(bodiesOf(await filtered.received(1))).toEqual(["us"]);
  const [last] = await mq.publish(unique(), { data: "for its id" });
  expect((await mq.request("GET", `/messages/${Number(last) - 1}`)).status).toBe(200);
  await channel.deleteQueue("s");
  await mq.advance(0, "amqp-streams");
  expect((await mq.request("GET", `/messages/${Number(last) - 1}`)).status).toBe(404);
});

test("a queue of any name works in the routes, and deleting it there unbinds it and cancels its consumers", async () => {
  const name = "celery@host/a b?c#d%2F.消息";
  const { topic, path, channel, consume } = await open(name);
  await channel.bindQueue(name, "amq.fanout", "");
  await mq.publish(topic, { data: "x", onlyGroups: [name] });
  await mq.ack(await mq.pull(topic, name), "dead");
  await mq.putGroup(topic, name, { paused: true });
  const filter = new URLSearchParams({ topic, group: name });
  expect((await mq.get(`/deliveries?${filter}`)).deliveries).toMatchObject([{ group: name, state: "dead" }]);
  for (const url of [
    `/errors?${filter}`,
    `/overview?${filter}`,
    `${groupPath(topic, name)}/series`,
    `${groupPath(topic, name)}/consumers`,
  ]) {
    expect((await mq.request("GET", url)).status, url).toBe(200);
  }
  expect((await mq.request("PUT", groupPath(topic, "not declared"))).status).toBe(400);
  const consumer = await consume(name);
  await mq.delete(`${groupPath(topic, name)}?force=true`);
  await consumer.cancelled();
  expect((await mq.get(`${path}/bindings`)).bindings).toEqual([]);
});

test("a later prefetch reaches the consumers that run, as Celery expects", async () => {
  const { path, channel, send, consume } = await open("q");
  await send("q", "1", "2", "3", "4");
  await channel.prefetch(1);
  const consumer = await consume("q", { consumerTag: "t" });
  await channel.prefetch(3);
  await consumer.received(3);
  expect((await mq.get(`${path}/connections`)).connections).toMatchObject([
    {
      name: "stock",
      user: "shop",
      channels: 1,
      unacked: 3,
      consumers: [{ queue: "q", tag: "t", prefetch: 3, unacked: 3 }],
    },
  ]);
});

test("a queue that only delays needs no attention, unlike one that has lost its consumer", async () => {
  const { topic, channel } = await open();
  const waits = { messageTtl: 3_600_000, deadLetterExchange: "" };
  await channel.assertQueue("delay", waits);
  await channel.assertQueue("abandoned", waits);
  await channel.assertQueue("never-consumed", { deadLetterExchange: "" });
  await channel.cancel((await channel.consume("abandoned", () => {})).consumerTag);
  await eventually(async () => (await mq.get(`${groupPath(topic, "abandoned")}/consumers`)).consumers.length > 0);
  for (const queue of ["delay", "abandoned", "never-consumed"]) channel.sendToQueue(queue, Buffer.from("a"));
  await channel.waitForConfirms();
  mq.broker.clock.advance(600_000);
  const { attention } = await mq.get(`/overview?topic=${topic}`);
  expect(attention.map(({ kind, group }: any) => `${kind} ${group}`).sort()).toEqual([
    "no_consumer abandoned",
    "no_consumer never-consumed",
  ]);
});

test("a client that connects again at once finds that what its lost connection held is gone", async () => {
  const topic = unique();
  const declare = async () => {
    const client = await connect(mq, topic);
    await client.channel.assertQueue("own", { exclusive: true });
    const { consumerCount } = await client.channel.assertQueue("passing", { autoDelete: true });
    await client.channel.consume("passing", () => {}, { exclusive: true });
    return { consumerCount, cut: client.cut };
  };
  const { cut } = await declare();
  // With this lock, the clearing up is still under way when the client is back.
  const session = await otherSession(mq.databaseUrl);
  await session.query("SELECT 1 FROM queue_consumers FOR UPDATE");
  cut();
  const [again] = await Promise.all([declare(), sleep(200).then(session.rollback)]);
  expect(again.consumerCount).toBe(0);
});

test("queues whose long names differ only at the end have causes of their own", async () => {
  const names = ["created", "cancelled"].map((end) => `com.example.fulfilment.shipping.notifications.orders.${end}`);
  const { topic, channel, send } = await open(...names);
  for (const name of names) {
    await send(name, "m");
    channel.reject(await eventually<any>(() => channel.get(name)), false);
    await eventually(async () => (await mq.counts(topic, name)).dead === 1);
  }
  await mq.broker.upkeep.run();
  expect((await mq.get(`/errors?topic=${topic}`)).errors).toMatchObject([{ dead: 1 }, { dead: 1 }]);
});
