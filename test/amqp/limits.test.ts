import { once } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import amqp from "amqplib";
import pino from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { AMQP_LIMITS } from "../../amqp/socket/limits.ts";
import { FrameWriter } from "../../amqp/wire/frame-writer.ts";
import { PROTOCOL_HEADER } from "../../amqp/wire/frames.ts";
import { seededRandom } from "../../chaos/random.ts";
import { encodeProperties } from "../../domain/amqp/properties.ts";
import { eventually, TOKEN, unique } from "../support/broker.ts";
import { writeCertificate } from "../support/certificate.ts";
import { otherSession } from "../support/other-session.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { sized } from "../support/size.ts";
import { RawClient, rawClient, table } from "./raw-client.ts";
import { type AmqpBroker, amqpBroker, bodiesOf, connect } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

async function raw(topic = unique(), tune = {}) {
  const client = await rawClient(mq.login(topic), { tune });
  onTestFinished(() => void client.socket.destroy());
  await client.call(1, "channel.open");
  return client;
}

function declareSize(client: RawClient, channel: number, size: bigint) {
  const header = Buffer.alloc(14);
  header.writeUInt16BE(60);
  header.writeBigUInt64BE(size, 4);
  client.send(channel, "basic.publish");
  client.frame(2, channel, header);
}

/** Lets this much time pass for heartbeats and deadlines. */
function tick(ms: number) {
  for (let passed = 0; passed < ms; passed += 250) mq.listener.tick();
}

test("a client of another protocol is told which one this is", async () => {
  const socket = net.connect(mq.port, "127.0.0.1");
  socket.write("GET / HTTP/1.1\r\n\r\n");
  expect(Buffer.concat(await socket.toArray())).toEqual(PROTOCOL_HEADER);
});

test("a body crosses frames of 4,096 bytes both ways", async () => {
  const client = await raw(unique(), { frameMax: 4096 });
  const body = Buffer.alloc(1 << 20, "0123456");
  await client.call(1, "queue.declare", { queue: "q" });
  client.publish(1, { routingKey: "q" }, body);
  expect((await client.call(1, "basic.get", { queue: "q" })).body.equals(body)).toBe(true);
  expect(client.largestFrame).toBe(4096);
});

test("a huge declared body closes its channel at once, and the connection goes on", async () => {
  const client = await raw();
  declareSize(client, 1, 2n ** 64n - 1n);
  expect(await client.next(1)).toMatchObject({
    replyCode: 406,
    replyText: expect.stringContaining("max size 1048576"),
  });
  client.frame(3, 1, Buffer.alloc(1000));
  expect((await client.call(2, "channel.open")).name).toBe("channel.open-ok");
  // A client may stop sending the body once it has been refused.
  client.send(1, "channel.close-ok");
  expect((await client.call(1, "channel.open")).name).toBe("channel.open-ok");
});

test("a body over the limit is refused once it has been written, and takes no memory meanwhile", async () => {
  const client = await raw();
  const part = Buffer.alloc(100_000);
  declareSize(client, 1, 400n * BigInt(part.length));
  for (let count = 1; count < 400; count++) client.frame(3, 1, part);
  expect((await client.call(2, "channel.open")).name).toBe("channel.open-ok");
  await client.call(2, "queue.declare", { queue: "q" });
  expect(client.count(({ channel }) => channel === 1)).toBe(0);
  client.frame(3, 1, part);
  expect(await client.next(1)).toMatchObject({ replyCode: 406, replyText: expect.stringContaining("size 40000000") });
});

test("each message that reaches no queue gets a confirm of its own, after its return", async () => {
  const client = await raw();
  await client.call(1, "confirm.select");
  for (const mandatory of [false, true, false]) client.publish(1, { routingKey: "nowhere", mandatory }, "x");
  expect([await client.next(1), await client.next(1), await client.next(1), await client.next(1)]).toMatchObject([
    { name: "basic.ack", deliveryTag: 1, multiple: false },
    { name: "basic.return" },
    { name: "basic.ack", deliveryTag: 2, multiple: false },
    { name: "basic.ack", deliveryTag: 3, multiple: false },
  ]);
});

test("bodies that are begun and never finished are bounded", async () => {
  const client = await raw();
  for (let channel = 2; channel < 40; channel++) {
    client.send(channel, "channel.open");
    declareSize(client, channel, 1n << 20n);
  }
  expect(await client.next(0)).toMatchObject({ name: "connection.close", replyCode: 506 });
});

test("basic.get is refused once its connection holds the most unacknowledged deliveries", async () => {
  const { unackedPerConnection } = AMQP_LIMITS;
  Object.assign(AMQP_LIMITS, { unackedPerConnection: 1 });
  onTestFinished(() => void Object.assign(AMQP_LIMITS, { unackedPerConnection }));
  const { channel, send } = await connect(mq, unique());
  await channel.assertQueue("q");
  await send("q", "1", "2", "3", "4");
  channel.ack((await channel.get("q")) as amqp.GetMessage);
  expect(await channel.get("q")).toBeTruthy();
  expect(await channel.get("q", { noAck: true })).toBeTruthy();
  await expect(channel.get("q")).rejects.toThrow(/406.*maximum \(1\) of unacknowledged/);
});

test("a long name and version are cut to the bytes that are stored", async () => {
  const topic = unique();
  const long = "版".repeat(200);
  const clientProperties = { connection_name: long, app_version: long };
  const { channel, send } = await connect(mq, topic, undefined, { clientProperties });
  await channel.assertQueue("q");
  await send("q", "x");
  expect(await channel.get("q")).toBeTruthy();
  expect((await mq.get(`/topics/${topic}/connections`)).connections).toMatchObject([{ version: "版".repeat(85) }]);
});

test("a channel that cannot give up its consumer ends its connection, which clears up after it", async () => {
  const topic = unique();
  const node = await mq.addNode({ manualUpkeep: true, log: pino({ level: "silent" }) });
  const client = await rawClient(node.login(topic));
  onTestFinished(() => void client.socket.destroy());
  await client.call(1, "channel.open");
  await client.call(1, "queue.declare", { queue: "q" });
  await client.call(1, "basic.consume", { queue: "q" });
  vi.spyOn(node.broker.queues.changes, "run").mockRejectedValueOnce(new Error("unforeseen"));
  client.send(1, "channel.close");
  await expect.poll(() => client.closing, { timeout: 5000 }).toMatchObject({ replyCode: 541 });
  const { channel } = await connect(mq, topic);
  await eventually(async () => (await channel.checkQueue("q")).consumerCount === 0);
});

test("a silent peer is dropped: before its login, and after two missed heartbeats", async () => {
  const topic = unique();
  const [silent, patient] = [await raw(topic, { heartbeat: 30 }), await raw()];
  const stranger = new RawClient(mq.port);
  stranger.socket.write(PROTOCOL_HEADER);
  await stranger.next(0);
  await silent.call(1, "queue.declare", { queue: "q" });
  silent.publish(1, { routingKey: "q" }, "x");
  await silent.call(1, "basic.get", { queue: "q" });
  tick(AMQP_LIMITS.handshakeMs + 6000);
  expect((await stranger.next(0)).name).toBe("end");
  await eventually(() => silent.heartbeats > 0);
  expect(silent.closing).toBeUndefined();
  tick(46_000);
  expect((await silent.next(0)).name).toBe("end");
  await expect.poll(() => mq.counts(topic, "q")).toMatchObject({ pending: 1 });
  expect((await patient.call(1, "basic.qos")).name).toBe("basic.qos-ok");
});

test("a reader that does not read is sent little, and the rest goes to others", async () => {
  const topic = unique();
  const [slow, healthy] = [await raw(topic), await connect(mq, topic)];
  await healthy.channel.assertQueue("q");
  await slow.call(1, "basic.consume", { queue: "q" });
  slow.socket.pause();
  await healthy.send("q", ...Array(60).fill("x".repeat(500_000)));
  const { messageCount } = await healthy.channel.checkQueue("q");
  // The system's own buffers take several megabytes.
  expect(messageCount).toBeGreaterThan(20);
  slow.socket.resume();
  await eventually(() => slow.count(({ name }) => name === "basic.deliver") === 60);
});

test("while the database stores nothing, a publisher is blocked and little is read; then all is confirmed", async () => {
  const topic = unique();
  const { connection, channel } = await connect(mq, topic);
  await channel.assertQueue("q");
  const session = await otherSession(mq.databaseUrl);
  await session.query("SELECT 1 FROM topics WHERE name = ? AND live = 1 FOR UPDATE", topic);
  let confirmed = 0;
  for (let count = 0; count < 200; count++) channel.sendToQueue("q", Buffer.alloc(50_000, "x"), {}, () => confirmed++);
  await eventually(() => mq.listener.memory.backlogBytes > AMQP_LIMITS.backlogBytes.connection);
  const blocked = once(connection, "blocked");
  tick(AMQP_LIMITS.stalledMs);
  expect(await blocked).toEqual(["The database is not storing messages."]);
  expect([confirmed, mq.listener.memory.backlogBytes < 1.1 * AMQP_LIMITS.backlogBytes.connection]).toEqual([0, true]);
  await Promise.all([once(connection, "unblocked"), session.rollback(), channel.waitForConfirms()]);
  expect(await mq.counts(topic, "q")).toMatchObject({ pending: 200 });
});

test("damaged traffic costs its own connection alone, and is never an internal error", async () => {
  const topic = unique();
  const healthy = await connect(mq, topic);
  await healthy.channel.assertQueue("healthy");
  const consumer = await healthy.consume("healthy");
  const writer = new FrameWriter(4096);
  writer.method(1, "queue.declare", {
    queue: "q",
    arguments: table({ "x-max-length": 5, "x-dead-letter-exchange": "amq.topic" }),
  });
  writer.method(1, "queue.bind", {
    queue: "q",
    exchange: "amq.headers",
    arguments: table({ "x-match": "any", a: [1, {}] }),
  });
  writer.method(1, "basic.consume", { queue: "q" });
  writer.method(1, "basic.publish", { exchange: "amq.headers", mandatory: true });
  const properties = encodeProperties({
    headers: table({ a: [1, {}], CC: ["k"] }),
    expiration: "99",
    priority: 3,
    messageId: "m",
  });
  writer.content(1, { properties, body: Buffer.from("body") });
  writer.method(1, "basic.nack", { multiple: true });
  const traffic = writer.take();
  const random = seededRandom(1, "damage");
  const codes = new Set<number>();
  for (let round = 0; round < sized(100, 2); round++) {
    const sending = Array.from({ length: 20 }, async () => {
      const damaged = Buffer.from(traffic);
      damaged[random(damaged.length)] = random(256);
      const client = await raw(topic);
      client.socket.write(damaged);
      // Enough to fill a frame whose size was damaged.
      for (let count = 0; count < 2; count++) client.frame(8, 0, Buffer.alloc(count && 131_072));
      codes.add((await client.call(0, "connection.close")).replyCode);
      client.socket.destroy();
    });
    await Promise.all(sending);
  }
  expect([codes.has(501), codes.has(541)]).toEqual([true, false]);
  await healthy.send("healthy", "still here");
  expect(bodiesOf(await consumer.received(1))).toEqual(["still here"]);
  expect((await mq.broker.troubles.recent(60_000)).filter(({ reason }) => reason === "internal")).toEqual([]);
  await eventually(() => mq.listener.memory.backlogBytes === 0);
});

test("with a certificate the port speaks TLS, and only that", async () => {
  const folder = scratchFolder();
  const files = writeCertificate(folder, "broker");
  const cert = readFileSync(files.cert);
  const { port } = await mq.addPort({ cert, key: readFileSync(files.key) });
  const topic = unique();
  const address = `shop:${TOKEN}@127.0.0.1:${port}/${topic}`;
  const connection = await amqp.connect(`amqps://${address}`, { ca: [cert] });
  expect((await mq.get(`/topics/${topic}/connections`)).connections).toMatchObject([{ tls: true }]);
  await connection.close();
  await expect(amqp.connect(`amqp://${address}`)).rejects.toThrow();
});

/** Returns how to ask for the most messages that one transaction has stored since. */
function watchLargestPart() {
  const publishEach = vi.spyOn(mq.broker.engine.publisher, "publishEach");
  onTestFinished(() => publishEach.mockRestore());
  return () => publishEach.mock.calls.map(([, drafts]) => drafts.length).reduce((a, b) => Math.max(a, b));
}

test("a large window of publishes is stored in parts, and in order", async () => {
  const topic = unique();
  const { channel } = await connect(mq, topic);
  await channel.assertQueue("q");
  const sent = Array.from({ length: 600 }, (_, index) => String(index));
  const largestPart = watchLargestPart();
  for (const body of sent) channel.sendToQueue("q", Buffer.from(body));
  await channel.waitForConfirms();
  expect(largestPart()).toBeLessThanOrEqual(300);
  expect((await mq.pull(topic, "q", { max: 1000 })).map(({ data }: { data: string }) => data)).toEqual(sent);
});

test("one large burst does not set the size of a channel's parts for good", async () => {
  const { channel } = await connect(mq, unique());
  await channel.assertQueue("q");
  const burst = async (count: number) => {
    for (let index = 0; index < count; index++) channel.sendToQueue("q", Buffer.from("x"));
    await channel.waitForConfirms();
  };
  await burst(3000);
  await burst(600);
  const largestPart = watchLargestPart();
  await burst(600);
  expect(largestPart()).toBeLessThanOrEqual(300);
});

test("queues that all expire into each other share one budget of copies, and that is reported", async () => {
  const topic = unique();
  const { channel } = await connect(mq, topic);
  for (let index = 0; index < 150; index++) {
    await channel.assertQueue(`q${index}`, { messageTtl: 1, deadLetterExchange: "amq.fanout" });
    await channel.bindQueue(`q${index}`, "amq.fanout", "");
  }
  channel.publish("amq.fanout", "", Buffer.from("x"));
  await channel.waitForConfirms();
  await expect
    .poll(async () => (await mq.get(`/topics/${topic}`)).counts, { timeout: 10_000 })
    .toMatchObject({ pending: 0, dead: 150 });
  expect(await mq.broker.troubles.recent(60_000)).toContainEqual(
    expect.objectContaining({ reason: "dead_letter_loop", topic }),
  );
});

test("queues that only their consumers can dead-letter from take no share of that budget", async () => {
  const topic = unique();
  const { channel } = await connect(mq, topic);
  await channel.assertExchange("later", "fanout");
  await channel.assertQueue("delay", { messageTtl: 1, deadLetterExchange: "later" });
  await channel.bindQueue("delay", "amq.fanout", "");
  for (let index = 0; index < 150; index++) {
    await channel.assertQueue(`q${index}`, { deadLetterExchange: "rejected" });
    for (const exchange of ["amq.fanout", "later"]) await channel.bindQueue(`q${index}`, exchange, "");
  }
  channel.publish("amq.fanout", "", Buffer.from("x"));
  await expect
    .poll(async () => (await mq.get(`/topics/${topic}`)).counts, { timeout: 10_000 })
    .toMatchObject({ pending: 300, dead: 0 });
});

test("a full queue's refusal is reported", async () => {
  const topic = unique();
  const { channel, send } = await connect(mq, topic);
  await channel.assertQueue("q", { maxLength: 1, overflow: "reject-publish" } as amqp.Options.AssertQueue);
  await expect(send("q", "fits", "refused")).rejects.toThrow("nacked");
  expect(await mq.broker.troubles.recent(60_000)).toContainEqual(
    expect.objectContaining({ reason: "group_full", topic }),
  );
});
