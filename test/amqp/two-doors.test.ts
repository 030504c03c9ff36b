import { afterAll, beforeAll, expect, test } from "vitest";
import { tokenWith } from "../access/support.ts";
import { eventually, groupPath, unique } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, bodiesOf, connect } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

async function open(...queues: string[]) {
  const topic = unique();
  const client = await connect(mq, topic, undefined, {
    clientProperties: { connection_name: "stock", app_version: "1.2" },
  });
  for (const queue of queues) await client.channel.assertQueue(queue);
  return { ...client, topic, path: `/topics/${topic}` };
}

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

test("temporary queues leave nothing in the audit log, and do not take the lock that publishes share", async () => {
  const { topic, channel, connection } = await open("lasting");
  const versionOf = async () => (await mq.broker.engine.catalog.reload(topic))?.version;
  const before = await versionOf();
  const { queue } = await channel.assertQueue("", { exclusive: true });
  await channel.bindQueue(queue, "amq.fanout", "");
  await channel.bindQueue("lasting", "amq.fanout", "");
  await connection.close();
  expect(
    (await mq.get(`/audit?topic=${topic}`)).entries.map(({ action, target }: any) => `${action} ${target}`),
  ).toEqual(["binding.create lasting", "group.create lasting"]);
  expect(await versionOf()).toBe(before);
});

test("a token's rights and limits apply", async () => {
  const { topic } = await open("a", "b");
  const refusal = async (scopes: string[], act: (channel: any) => Promise<unknown>, limits: object = {}) => {
    const { channel, errors } = await connect(mq, topic, (await tokenWith(mq, scopes, limits)).token);
    await act(channel).catch(() => {});
    return errors[0]?.code ?? "allowed";
  };
  const publish = (channel: any) => {
    channel.sendToQueue("a", Buffer.from("x"));
    return channel.waitForConfirms();
  };
  const ownTemporary = (channel: any) =>
    channel.assertQueue("t", { autoDelete: true }).then(() => channel.deleteQueue("t"));
  expect({
    publish: await refusal(["publish"], publish),
    publishAsConsumer: await refusal(["consume"], publish),
    getAsPublisher: await refusal(["publish"], (channel) => channel.get("a")),
    declareAsReader: await refusal(["read"], (channel) => channel.assertQueue("c")),
    purge: await refusal(["publish", "consume"], (channel) => channel.purgeQueue("a")),
    deleteLasting: await refusal(["consume"], (channel) =>
      channel.assertQueue("c").then(() => channel.deleteQueue("c")),
    ),
    deleteOwnTemporary: await refusal(["consume"], ownTemporary),
    declareTemporary: await refusal(["consume"], (channel) => channel.assertQueue("t", { autoDelete: true })),
    deleteOthersTemporary: await refusal(["consume"], ownTemporary),
    deleteExchange: await refusal(["publish"], (channel) => channel.deleteExchange("x")),
    ownGroup: await refusal(["consume"], (channel) => channel.consume("a", () => {}), { groups: ["a"] }),
    otherGroup: await refusal(["consume"], (channel) => channel.consume("b", () => {}), { groups: ["a"] }),
  }).toEqual({
    publish: "allowed",
    publishAsConsumer: 403,
    getAsPublisher: 403,
    declareAsReader: 403,
    purge: 403,
    deleteLasting: 403,
    deleteOwnTemporary: "allowed",
    declareTemporary: "allowed",
    deleteOthersTemporary: 403,
    deleteExchange: 403,
    ownGroup: "allowed",
    otherGroup: 403,
  });
  const limited = await tokenWith(mq, ["admin"], { topics: ["another"] });
  await expect(connect(mq, topic, limited.token)).rejects.toThrow(/ConnectionClose/);
});

test("a connection follows its newest token, and ends with that or with its topic", async () => {
  const { topic, closed } = await open();
  const [old, token, weaker] = [
    await tokenWith(mq, ["consume"]),
    await tokenWith(mq, ["consume"]),
    await tokenWith(mq, ["read"]),
  ];
  const [revoked, refused] = [await connect(mq, topic, old.token), await connect(mq, topic, old.token)];
  void refused.connection.updateSecret(Buffer.from(weaker.token), "renewal").catch(() => {});
  expect((await refused.closed)?.message).toMatch(/530/);
  await revoked.connection.updateSecret(Buffer.from(token.token), "renewal");
  await mq.delete(`/tokens/${token.id}`);
  expect((await revoked.closed)?.message).toMatch(/320.*revoked/);
  await mq.delete(`/topics/${topic}`);
  expect((await closed)?.message).toMatch(/320.*is deleted/);
});

test("the virtual host / is the topic amqp", async () => {
  const { channel } = await connect(mq, "%2F");
  await channel.assertQueue("root");
  expect(await mq.get(groupPath("amqp", "root"))).toMatchObject({
    maxRetries: 1_000_000,
    retryDelayMs: 0,
    queue: { type: "classic" },
  });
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
