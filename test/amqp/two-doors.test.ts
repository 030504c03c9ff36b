import type { GetMessage } from "amqplib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, groupPath } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, connect, openTopic } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

const open = (...queues: string[]) => openTopic(mq, queues);

const eventsOf = async (id: string) => (await mq.get(`/messages/${id}`)).deliveries[0].history;

test("what is published over AMQP is pulled over HTTP as text, and found by its message id", async () => {
  const { topic, channel } = await open("q");
  const headers = { n: 42, nested: { list: [1, null] } };
  channel.sendToQueue("q", Buffer.from("héllo"), {
    headers,
    contentType: "text/plain",
    messageId: "m1",
    correlationId: "c1",
  });
  channel.sendToQueue("q", Buffer.from([0xff]), { correlationId: "c2" });
  await channel.waitForConfirms();
  const [text, bytes] = await mq.pull(topic, "q");
  const expected = {
    data: "héllo",
    key: "m1",
    exchange: "",
    routingKey: "q",
    contentType: "text/plain",
    headers: { n: "42", nested: '{"list":[1,null]}' },
    properties: { correlationId: "c1", messageId: "m1" },
  };
  expect(text).toMatchObject(expected);
  expect(await mq.get(`/messages/${text.id}`)).toMatchObject(expected);
  expect(bytes).toMatchObject({ dataBase64: "/w==", key: "c2" });
});

test("an HTTP publish goes through the exchange that it names", async () => {
  const { topic, path, channel } = await open("q");
  await channel.bindQueue("q", "amq.topic", "order.*");
  const publish = (message: object) => mq.request("POST", `${path}/messages`, { data: { a: 1 }, ...message });
  await publish({ exchange: "amq.topic", routingKey: "order.paid", key: "7", headers: { h: "v" } });
  await publish({ exchange: "", routingKey: "q" });
  expect(await channel.get("q")).toMatchObject({
    content: Buffer.from('{"a":1}'),
    fields: { exchange: "amq.topic", routingKey: "order.paid", messageCount: 1 },
    properties: { contentType: "application/json", messageId: "7", headers: { h: "v" } },
  });
  expect((await publish({ exchange: "missing" })).status).toBe(404);
  expect((await publish({ exchange: "amq.topic", routingKey: "other" })).body.messages).toEqual([
    { id: "0", duplicate: false, groups: 0, dropped: true },
  ]);
  const { exchanges } = await mq.get(`${path}/exchanges`);
  expect(exchanges.find(({ name }: any) => name === "amq.topic")).toMatchObject({
    dropped: 1,
    lastDropped: { routingKey: "other" },
  });
  expect((await mq.get(`/deliveries?topic=${topic}`)).deliveries).toHaveLength(2);
});

test("a message that is exported and published again reaches AMQP consumers as it first came", async () => {
  const { topic, path, channel } = await open("q", "other");
  const headers = { n: 42, eta: null, limits: [1, 2.5], bytes: Buffer.from([0xff]), text: "42" };
  const options = { headers, correlationId: "c", replyTo: "r", timestamp: Date.now(), expiration: 60_000, priority: 3 };
  channel.sendToQueue("q", Buffer.from("a"), options);
  await channel.waitForConfirms();
  const {
    id,
    publishedAt,
    topic: _,
    deliveries,
    ...line
  } = JSON.parse((await mq.request("GET", `/export?topic=${topic}`)).text);
  const { properties } = (await channel.get("q")) as GetMessage;
  await mq.post(`${path}/messages`, line);
  expect(((await channel.get("q")) as GetMessage).properties).toEqual(properties);

  await mq.post(`${path}/messages`, { ...line, onlyGroups: ["other"], headers: { ...line.headers, n: "43" } });
  expect(await channel.get("other")).toMatchObject({
    fields: { exchange: "", routingKey: "q" },
    properties: { headers: { ...headers, n: "43" } },
  });
  const damaged = await mq.request("POST", `${path}/messages`, { ...line, properties: { headersBase64: "AAAACQ==" } });
  expect([damaged.status, damaged.body.detail]).toEqual([400, expect.stringContaining("headersBase64")]);
});

test("a queue gets only what is routed to it, and leaves the first group its messages", async () => {
  const { topic, channel, send } = await open("unbound", "bound");
  await channel.bindQueue("bound", "glassmq", "a.#");
  await mq.publish(topic, { data: "plain", routingKey: "a" });
  channel.publish("glassmq", "b", Buffer.from("through glassmq"));
  await send("unbound", "routed");
  await mq.putGroup(topic, "first");
  const pulled = async (group: string) => (await mq.pull(topic, group)).map(({ data }) => data);
  expect(await pulled("first")).toEqual(["plain", "through glassmq"]);
  expect(await pulled("bound")).toEqual(["plain"]);
  expect(await pulled("unbound")).toEqual(["routed"]);
});

test("a group made over HTTP is consumed over AMQP, under its own retries", async () => {
  const { topic, channel, consume } = await open();
  await mq.putGroup(topic, "g", { maxRetries: 1 });
  await channel.assertQueue("g");
  const consumer = await consume("g");
  await mq.publish(topic, { data: "x" });
  for (const count of [1, 2]) channel.nack((await consumer.received(count)).at(-1)!);
  await expect.poll(() => mq.counts(topic, "g")).toMatchObject({ dead: 1 });
  expect(consumer.messages.map(({ fields }) => [fields.exchange, fields.redelivered])).toEqual([
    ["glassmq", false],
    ["glassmq", true],
  ]);
});

test("history names the consumer, and the cause of a requeue, a lost connection and a reject", async () => {
  const { topic, channel, send, cut } = await open("q");
  await send("q", "x");
  const id = (await mq.get(`/deliveries?topic=${topic}`)).deliveries[0].id;
  channel.nack((await channel.get("q")) as any);
  await channel.get("q");
  cut();
  const [clean, last] = [await connect(mq, topic), await connect(mq, topic)];
  await eventually(() => clean.channel.get("q"));
  await clean.connection.close();
  last.channel.reject((await last.channel.get("q")) as any, false);
  await expect.poll(() => mq.counts(topic, "q")).toMatchObject({ dead: 1 });
  const ends = (await eventsOf(id)).filter(({ event }: any) => !["published", "leased"].includes(event));
  expect(ends.map(({ event, error }: any) => [event, error ?? null])).toEqual([
    ["failed", 'Rejected and requeued by a consumer of the queue "q"'],
    ["lease_expired", 'Connection lost: a consumer of the queue "q" went away without answering'],
    ["released", null],
    ["failed", 'Rejected by a consumer of the queue "q"'],
    ["dead", null],
  ]);
  expect(ends[0]).toMatchObject({ consumer: expect.stringMatching(/^stock \(127\.0\.0\.1:\d+\)$/), version: "1.2" });
});

test("an unacknowledged delivery keeps its lease for as long as its channel lives", async () => {
  const { topic, channel, send } = await open("q");
  await send("q", "x");
  const held = await channel.get("q");
  for (let step = 0; step < 6; step++) {
    await mq.advance(20_000, "amqp-leases");
    await mq.advance(0);
  }
  channel.ack(held as any);
  await expect.poll(() => mq.counts(topic, "q")).toMatchObject({ succeeded: 1 });
});

test("a binding is replaced in one step, and not at all if it is gone or the destination is missing", async () => {
  const { path } = await open("q");
  await mq.put(`${path}/exchanges/x`, { type: "topic", autoDelete: true });
  const put = (routingKey: string, query = "", destination = "q") =>
    mq.request("PUT", `${path}/bindings${query}`, { source: "x", destination, routingKey });
  const replacing = `?${new URLSearchParams({ replaces: (await put("refund.*")).body.id })}`;
  expect((await put("refund.*", replacing)).status).toBe(200);
  expect((await put("refund.eu", replacing, "typo")).body).toMatchObject({ field: "destination", value: "typo" });
  for (const _ of ["first", "repeated"]) expect((await put("refund.eu", replacing)).status).toBe(200);
  expect(await put("refund.us", replacing)).toMatchObject({ status: 409, body: { reason: "binding_gone" } });
  expect((await mq.get(`${path}/bindings`)).bindings).toMatchObject([{ routingKey: "refund.eu" }]);
});

test("the routing tester follows bindings, and names those that match", async () => {
  const { path } = await open("gold", "rest");
  await mq.put(`${path}/exchanges/tiers`, { type: "headers", arguments: { "alternate-exchange": "amq.fanout" } });
  const gold = await mq.put(`${path}/bindings`, { source: "tiers", destination: "gold", arguments: { tier: 1 } });
  const rest = await mq.put(`${path}/bindings`, { source: "amq.fanout", destination: "rest" });
  const route = async (tier: unknown) => {
    const { groups, bindings, alternates } = await mq.get(
      `${path}/routing?${new URLSearchParams({ exchange: "tiers", headers: JSON.stringify({ tier }) })}`,
    );
    return [groups.filter(({ reached }: any) => reached).map(({ group }: any) => group), bindings, alternates];
  };
  expect(await route(1)).toEqual([["gold"], [gold], []]);
  expect(await route("1")).toEqual([["rest"], [rest], ["tiers"]]);
  const first = await mq.get(`${path}/exchanges?limit=1`);
  expect((await mq.get(`${path}/exchanges?limit=1&cursor=${first.nextCursor}`)).exchanges).toMatchObject([
    { name: "amq.direct" },
  ]);
  expect((await mq.request("PUT", `${path}/exchanges/tiers`, { type: "topic" })).status).toBe(409);
});

test("a message that is dropped does not use up its dedup key", async () => {
  const { path, channel } = await open("q");
  const message = { data: "x", exchange: "amq.direct", routingKey: "k", dedupKey: "once" };
  const publish = async () => (await mq.post(`${path}/messages`, message)).messages[0];
  expect(await publish()).toMatchObject({ dropped: true });
  await channel.bindQueue("q", "amq.direct", "k");
  expect([await publish(), await publish()]).toMatchObject([{ duplicate: false, groups: 1 }, { duplicate: true }]);
});

const CONTROLS = "\u0001".repeat(255);

/** The answers to as many pulls as it takes to get 1,000 such messages. */
async function pullAll(queue, bodyBytes, properties) {
  const { topic, channel } = await open(queue);
  for (let sent = 0; sent < 1000; sent++) channel.sendToQueue(queue, Buffer.alloc(bodyBytes, "x"), properties);
  await channel.waitForConfirms();
  const pulls = [];
  for (let left = 1000; left > 0; left -= pulls.at(-1).body.deliveries.length) {
    pulls.push(await mq.request("POST", `${groupPath(topic, queue)}/pull`, { max: 1000 }));
    expect(pulls.at(-1).body.deliveries).not.toHaveLength(0);
  }
  return pulls;
}

test.each([
  ["without headers", {}],
  ["beside typed headers", { contentType: CONTROLS, headers: { bytes: Buffer.alloc(3000, 0xff), n: 1 } }],
])("a pull over HTTP keeps to 16 MiB, however much longer names and properties are as JSON, %s", async (_, more) => {
  const names = ["contentEncoding", "correlationId", "replyTo", "messageId", "type", "appId"];
  const properties = Object.fromEntries(names.map((name) => [name, CONTROLS]));
  const [first] = await pullAll(CONTROLS, 8000, { ...properties, ...more });
  expect(Buffer.byteLength(first.text)).toBeLessThanOrEqual(16 << 20);
  expect(first.body.deliveries[0].properties).toMatchObject(properties);
});

test("a pull over HTTP takes 1,000 messages that each have 2 KB of headers", async () => {
  const headers = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`name-${index}`, "v".repeat(40)]));
  const properties = { contentType: "text/plain", contentEncoding: "utf-8", headers };
  expect(await pullAll("jobs", 1000, properties)).toHaveLength(1);
});
