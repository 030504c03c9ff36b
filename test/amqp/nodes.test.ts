import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { NODE_SILENCE_MS } from "../../broker/ground/presence.ts";
import { unavailable } from "../../db/errors.ts";
import { unique } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, bodiesOf, connect } from "./support.ts";

let mq: AmqpBroker;
let other: Awaited<ReturnType<AmqpBroker["addNode"]>>;
beforeAll(async () => {
  mq = await amqpBroker();
  other = await mq.addNode();
  await mq.broker.upkeep.run("heartbeat");
});
afterAll(() => mq.stop());

async function onBoth(second: { port: number } = other) {
  const topic = unique();
  return { topic, here: await connect(mq, topic), there: await connect(second, topic) };
}

test("a binding made on one node routes the next publish on another, to an exclusive queue", async () => {
  const { here, there } = await onBoth();
  await here.send("warms the cache", "x");
  await there.channel.assertExchange("events", "topic");
  const { queue } = await there.channel.assertQueue("", { exclusive: true });
  await there.channel.bindQueue(queue, "events", "a.*");
  const consumer = await there.consume(queue);
  here.channel.publish("events", "a.b", Buffer.from("crossed"));
  expect(bodiesOf(await consumer.received(1))).toEqual(["crossed"]);
  await expect(here.channel.checkQueue(queue)).rejects.toThrow("405");
});

test("a direct reply reaches a caller on another node", async () => {
  const { here, there } = await onBoth();
  await there.channel.assertQueue("rpc");
  const replies = await here.consume("amq.rabbitmq.reply-to", { noAck: true });
  here.channel.sendToQueue("rpc", Buffer.from("ping"), { replyTo: "amq.rabbitmq.reply-to" });
  const [request] = await (await there.consume("rpc")).received(1);
  await there.send(request!.properties.replyTo, "pong");
  expect(bodiesOf(await replies.received(1))).toEqual(["pong"]);
});

test("a direct reply passes a global prefetch that is used up, and deleting its address does nothing", async () => {
  const { here, there } = await onBoth();
  for (const queue of ["work", "rpc"]) await here.channel.assertQueue(queue);
  await here.channel.prefetch(1, true);
  await here.send("work", "held");
  await (await here.consume("work")).received(1);
  const replies = await here.consume("amq.rabbitmq.reply-to", { noAck: true });
  here.channel.sendToQueue("rpc", Buffer.from("ping"), { replyTo: "amq.rabbitmq.reply-to" });
  const { replyTo } = (await (await there.consume("rpc")).received(1))[0]!.properties;
  expect(await there.channel.deleteQueue(replyTo)).toEqual({ messageCount: 0 });
  await there.send(replyTo, "pong");
  expect(bodiesOf(await replies.received(1))).toEqual(["pong"]);
});

test.each(["drop-head", "reject-publish"])(
  "a queue that would %s counts the room of a consumer on another node",
  async (overflow) => {
    const { here, there } = await onBoth();
    await here.channel.assertQueue("q", { maxLength: 3, overflow });
    await there.channel.prefetch(20);
    const consumer = await there.consume("q");
    const numbers = (from: number, count: number) => Array.from({ length: count }, (_, index) => `${from + index}`);
    await here.send("q", ...numbers(0, 20));
    expect(bodiesOf(await consumer.received(20))).toEqual(numbers(0, 20));
    await here.send("q", ...numbers(20, 10)).catch(() => {});
    expect(await here.channel.checkQueue("q")).toMatchObject({ messageCount: 3 });
  },
);

test("a consumer whose prefetch was lowered lends a queue no room once messages are left waiting", async () => {
  const { here, there } = await onBoth();
  await here.channel.assertQueue("q", { maxLength: 3 });
  const consumer = await there.consume("q");
  await there.channel.prefetch(1, true);
  await here.send("q", ...Array(20).fill("burst"));
  await consumer.received(1);
  await mq.advance(1001);
  await here.send("q", "later");
  expect(await here.channel.checkQueue("q")).toMatchObject({ messageCount: 3 });
});

test("a stream's consumers are counted on all nodes", async () => {
  const { topic, here, there } = await onBoth();
  await here.channel.assertQueue("log", { arguments: { "x-queue-type": "stream" } });
  for (const client of [here, there]) await client.channel.prefetch(1).then(() => client.consume("log"));
  await other.broker.upkeep.run("amqp-figures");
  expect(await mq.get(`/topics/${topic}/queues/log`)).toMatchObject({ consumers: 2 });
});

test("what is requeued after its consumer's cancel is released, and has not failed", async () => {
  const { topic, here } = await onBoth();
  await here.channel.assertQueue("q");
  await here.send("q", "failed", "prefetched");
  const [failed, prefetched] = await (await here.consume("q")).received(2);
  await here.channel.prefetch(1, true);
  here.channel.nack(failed!);
  await here.channel.cancel(failed!.fields.consumerTag);
  here.channel.nack(prefetched!);
  await expect.poll(() => here.channel.checkQueue("q")).toMatchObject({ messageCount: 2 });
  const { deliveries } = await mq.get(`/deliveries?topic=${topic}`);
  const traces = await Promise.all(deliveries.map(({ id }: any) => mq.get(`/messages/${id}`)));
  expect(traces.map(({ deliveries: [one] }) => one.history.at(-1).event)).toEqual(["released", "failed"]);
});

test("consumers are counted, kept single and cancelled across nodes", async () => {
  const { topic, here, there } = await onBoth();
  await here.channel.assertQueue("q", { arguments: { "x-single-active-consumer": true } });
  const [first, second] = [await here.consume("q"), await there.consume("q")];
  await there.send("q", "1", "2");
  await first.received(2);
  expect(await there.channel.checkQueue("q")).toMatchObject({ consumerCount: 2 });
  await other.broker.upkeep.run("amqp-figures");
  expect((await mq.get(`/topics/${topic}/connections?queue=q`)).total).toBe(2);
  expect(second.messages).toEqual([]);
  await here.channel.close();
  expect(bodiesOf(await second.received(2))).toEqual(["1", "2"]);
  await (await here.openChannel()).deleteQueue("q");
  await second.cancelled();
});

test("a node that stops confirms what it has, releases what is held, and says why", async () => {
  const leaving = await mq.addNode();
  const { topic, here, there } = await onBoth(leaving);
  await there.channel.assertQueue("q");
  await there.channel.assertQueue("own", { exclusive: true });
  await there.send("q", "held");
  await (await there.consume("q")).received(1);
  await leaving.listener.stop();
  await leaving.stop();
  expect((await there.closed)?.message).toMatch(/320.*shutdown/);
  expect(await mq.pull(topic, "q")).toMatchObject([{ data: "held", attempt: 1 }]);
  await expect(here.channel.checkQueue("own")).rejects.toThrow("404");
});

/** The next read through Drizzle, which is how topics and groups are read, finds the database away. */
function failNextRead({ broker: { db } }: typeof other) {
  const borrow = db.borrow.bind(db);
  const spy = vi.spyOn(db, "borrow").mockImplementation((work) =>
    borrow((connection) => {
      const send: typeof connection.send = (query) => {
        if (!query.sql.startsWith("select ")) return connection.send(query);
        spy.mockRestore();
        return Promise.reject(unavailable("ECONNRESET"));
      };
      return work({ ...connection, send });
    }),
  );
  onTestFinished(() => spy.mockRestore());
  return () => expect(vi.isMockFunction(db.borrow)).toBe(false);
}

test("a publish waits for a database that fails while its topic is read again", async () => {
  const node = await mq.addNode({ manualUpkeep: true });
  const { topic, here, there } = await onBoth(node);
  await here.channel.assertQueue("q");
  const expectFailed = failNextRead(node);
  await there.send("q", "x");
  expectFailed();
  expect(await mq.counts(topic, "q")).toMatchObject({ pending: 1 });
});

test("an exclusive queue ends with its connection although the database fails meanwhile", async () => {
  const node = await mq.addNode({ manualUpkeep: true });
  const { here, there } = await onBoth(node);
  await there.channel.assertQueue("own", { exclusive: true });
  const expectFailed = failNextRead(node);
  await there.connection.close();
  expectFailed();
  await expect(here.channel.checkQueue("own")).rejects.toThrow("404");
});

test("a node that falls silent loses its queues and deliveries, and closes its connections when it is back", async () => {
  const silent = await mq.addNode({ manualUpkeep: true });
  const { topic, here, there } = await onBoth(silent);
  await there.channel.assertQueue("own", { exclusive: true });
  await there.channel.assertQueue("transient", { autoDelete: true, durable: false });
  await there.consume("transient");
  await there.channel.assertQueue("q", { autoDelete: true });
  await there.send("q", "1", "2", "3");
  await (await connect(silent, topic)).channel.get("q");
  await there.channel.prefetch(1);
  await (await there.consume("q")).received(1);
  for (let passedMs = 0; passedMs <= NODE_SILENCE_MS; passedMs += NODE_SILENCE_MS / 4) {
    await mq.advance(NODE_SILENCE_MS / 4, "amqp-connections");
    await other.broker.upkeep.run("amqp-connections");
  }
  await mq.advance(0, "amqp-nodes");
  await expect.poll(() => here.channel.checkQueue("q")).toMatchObject({ consumerCount: 0 });
  expect(await here.channel.checkQueue("q")).toMatchObject({ messageCount: 3 });
  const again = await (await here.consume("q")).received(3);
  expect(again.map(({ content, fields }) => `${content} ${fields.redelivered}`)).toEqual([
    "1 true",
    "2 true",
    "3 false",
  ]);
  await expect(here.channel.checkQueue("own")).rejects.toThrow("404");
  expect((await mq.request("GET", `/topics/${topic}/queues/transient`)).status).toBe(404);
  await silent.broker.upkeep.run("amqp-connections");
  expect((await there.closed)?.message).toMatch(/320.*out of touch/);
});
