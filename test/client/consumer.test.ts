import { once } from "node:events";
import { afterAll, expect, test } from "vitest";
import { dead, pauseGroup, retry } from "../../client/index.ts";
import { eventually, testBroker, unique } from "../support/broker.ts";
import { runsOfBlocking } from "./blocking/run.ts";
import { latch, range, testClient, testProxy } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

const group = "service";
const numbers = (count: number) => range(count).map((data) => ({ data }));

test("leases are extended while a handler runs, for as long as the group's setting says", async () => {
  const topic = unique();
  await broker.putGroup(topic, group, { leaseMs: 1500 });
  const proxy = await testProxy(broker.url);
  const subscription = await testClient(proxy.url).subscribe({ topic, group }, () =>
    eventually(() => proxy.to("/extend").length >= 4),
  );
  const [id] = await broker.publish(topic, { data: 1 });
  await eventually(() => subscription.counts.succeeded);
  await expect.poll(async () => (await broker.get(`/messages/${id}`)).deliveries[0].state).toBe("succeeded");
  expect((await broker.get(`/messages/${id}`)).deliveries[0].attempts).toBe(1);
  expect(proxy.to("/extend")[0]!.body.leaseMs).toBe(1500);
});

test("a lease that began before its group's was raised is still extended at its own pace", async () => {
  const topic = unique();
  await broker.putGroup(topic, group, { leaseMs: 1500 });
  const proxy = await testProxy(broker.url);
  const [seen, done] = [[] as unknown[], latch()];
  await testClient(proxy.url).subscribe({ topic, group }, ({ data }) => seen.push(data) && done.opened);
  await broker.publish(topic, { data: 1 });
  await eventually(() => seen.length === 1);
  await broker.putGroup(topic, group, { leaseMs: 600_000 });
  await broker.publish(topic, { data: 2 });
  await eventually(() => seen.length === 2);
  const before = proxy.to("/extend").length;
  await eventually(() => proxy.to("/extend").length >= before + 4);
  done.open();
  expect(seen).toEqual([1, 2]);
  // The second keeps its long lease.
  for (const { body } of proxy.to("/extend"))
    expect(body).toMatchObject({ receipts: [expect.any(String)], leaseMs: 1500 });
});

test("an extension that one address leaves unanswered goes to the next", async () => {
  const topic = unique();
  const hung = await testProxy(broker.url, ({ path }) => (path.endsWith("/extend") ? "hang" : "pass"));
  const second = await testProxy(broker.url);
  const mq = testClient([hung.url, second.url], { requestTimeoutMs: 600_000 });
  const subscription = await mq.subscribe({ topic, group, leaseMs: 6000 }, () =>
    eventually(() => second.to("/extend").length),
  );
  const [id] = await broker.publish(topic, { data: 1 });
  await eventually(() => subscription.counts.succeeded);
  await expect
    .poll(async () => (await broker.get(`/messages/${id}`)).deliveries)
    .toMatchObject([{ state: "succeeded", attempts: 1 }]);
});

test("what it took ahead does not start after a handler has paused the group", async () => {
  const topic = unique();
  await broker.publish(topic, ...numbers(300));
  const seen: number[] = [];
  await testClient(broker.url).subscribe<number>({ topic, group, concurrency: 1 }, ({ data }) => {
    seen.push(data);
    if (data >= 150) return pauseGroup(60_000);
  });
  await expect.poll(() => broker.counts(topic, group)).toMatchObject({ succeeded: 150, processing: 0 });
  expect(seen.filter((data) => data >= 150)).toEqual([150]);
});

test("a pause of nothing, as from a missing Retry-After, is a second", () => {
  expect(pauseGroup(0)).toEqual(pauseGroup(1000));
  expect(pauseGroup(0)).not.toEqual(pauseGroup(2000));
});

test("a broadcast's group expires, also if its options say undefined", async () => {
  const topic = unique();
  await testClient(broker.url).broadcast({ topic, create: { expiresAfterMs: undefined } }, () => {});
  expect((await broker.get(`/topics/${topic}`)).groups).toMatchObject([{ expiresAfterMs: 300_000 }]);
});

test("a handler whose lease is lost has its signal aborted", async () => {
  const topic = unique();
  const [started, expired, aborted] = [latch(), latch(), latch()];
  const proxy = await testProxy(broker.url, async ({ path }) => {
    if (path.endsWith("/extend")) await expired.opened;
    return "pass" as const;
  });
  const mq = testClient(proxy.url);
  await mq.subscribe({ topic, group, leaseMs: 300, create: { maxRetries: 0 } }, async (_, { signal }) => {
    started.open();
    await once(signal, "abort");
    aborted.open();
  });
  await broker.publish(topic, { data: 1, key: "SO-1" });
  await started.opened;
  await broker.advance(1000);
  expired.open();
  await aborted.opened;
  expect(mq.lines).toMatchObject([{ level: "warn", key: "SO-1", text: expect.stringContaining("lease was lost") }]);
});

test("it takes no more than it can start, until it has seen that its handlers are quick", async () => {
  const topic = unique();
  await broker.publish(topic, ...numbers(600));
  const proxy = await testProxy(broker.url);
  const quick = latch();
  const options = { topic, group, concurrency: 3, batchSize: 50 };
  const subscription = await testClient(proxy.url).subscribe(options, () => quick.opened);
  await expect.poll(() => broker.counts(topic, group)).toMatchObject({ processing: 3, pending: 597 });
  quick.open();
  await eventually(() => subscription.counts.succeeded === 600);
  expect(Math.max(...proxy.to("/pull").map(({ body }) => body.max))).toBe(50);
  expect(proxy.to("/ack").length).toBeLessThan(200);
});

test("when its handlers stall, what it took ahead goes back for other consumers", async () => {
  const topic = unique();
  await broker.publish(topic, ...numbers(100));
  const stalled = latch();
  let handled = 0;
  await testClient(broker.url).subscribe({ topic, group, concurrency: 1 }, () => {
    if (++handled < 10) return;
    stalled.open();
    return new Promise(() => {});
  });
  await stalled.opened;
  const other = await testClient(broker.url).subscribe({ topic, group }, () => {});
  await expect.poll(() => other.counts.succeeded).toBe(90);
});

test("it waits for a broker that is away, and rides out its absence with no message handled twice", async () => {
  const topic = unique();
  let away = true;
  const proxy = await testProxy(broker.url, () => (away ? "lose-request" : "pass"));
  const mq = testClient(proxy.url);
  const seen: unknown[] = [];
  const subscribing = mq.subscribe({ topic, group }, ({ data }) => {
    away ||= seen.length === 0;
    seen.push(data);
  });
  await eventually(() => proxy.requests.length >= 2);
  away = false;
  await subscribing;
  await broker.publish(topic, ...numbers(20));
  await eventually(() => proxy.to("/ack").length >= 2);
  away = false;
  await expect.poll(() => broker.counts(topic, group)).toMatchObject({ succeeded: 20 });
  expect(seen).toHaveLength(20);
  expect(mq.lines.slice(0, 2).map(({ text }) => text)).toEqual([
    "pulling failed; trying again until it works",
    "pulling works again",
  ]);
});

test("subscribe rejects when the broker refuses the token or a setting", async () => {
  const subscribe = (token: object, options: object) =>
    testClient(broker.url, token).subscribe({ topic: unique(), group, ...options }, () => {});
  await expect(subscribe({ token: "wrong" }, {})).rejects.toMatchObject({ status: 401 });
  await expect(subscribe({}, { create: { maxRetrys: 1 } })).rejects.toThrow("maxRetrys");
});

test("its log lines carry the message's id and key, and never a body", async () => {
  const topic = unique();
  const mq = testClient(broker.url, { consumer: "stock-1", version: "1.8.0" });
  await mq.subscribe({ topic, group, create: { maxRetries: 0 } }, ({ text }, { log }) => {
    log.info({ step: 1 }, "reserving");
    throw new Error(`Failed query: insert\nparams: ${text}`);
  });
  const { id } = await mq.publish(topic, { data: "card 4111", key: "SO-1" });
  const fields = { messageId: id, key: "SO-1", topic, group, attempt: 1 };
  await expect
    .poll(() => mq.lines)
    .toEqual([
      { level: "info", text: "reserving", step: 1, ...fields },
      { level: "warn", text: "the handler failed", error: "Error: Failed query: insert", ...fields },
    ]);
  await expect
    .poll(async () => (await broker.get(`/deliveries?topic=${topic}&version=1.8.0`)).deliveries)
    .toHaveLength(1);
});

test.each([
  ["2 MB of text", new Error("x".repeat(2_000_000)), /^Error: x{1000}/],
  ["half a surrogate pair and NUL", new Error("bad \ud83d\0"), /^Error: bad \ufffd/],
  ["a plain object", { status: 503 }, /status: 503/],
  ["undefined", undefined, /undefined/],
])("throwing %s is recorded as a failure", async (_, thrown, expected) => {
  const topic = unique();
  await testClient(broker.url).subscribe({ topic, group, create: { maxRetries: 0 } }, () => Promise.reject(thrown));
  const [id] = await broker.publish(topic, { data: 1 });
  const failure = await eventually(async () =>
    (await broker.get(`/messages/${id}`)).deliveries[0].history.find((event: any) => event.error),
  );
  expect(failure.error).toMatch(expected);
});

test("handlers that block the event loop for longer than the lease in all each run once", async () => {
  const shapes = ["at once", "after a promise", "after a timer"];
  expect(await Promise.all(shapes.map((shape) => runsOfBlocking(broker, shape, 8)))).toEqual([8, 8, 8]);
});

test("when an older broker refuses a field of one ack, the others go through, and that one without the field", async () => {
  const topic = unique();
  await broker.publish(topic, ...numbers(8));
  const proxy = await testProxy(broker.url, ({ body }) =>
    body.acks?.some((ack: any) => ack.cause) ? "refuse" : "pass",
  );
  const mq = testClient(proxy.url);
  // The handlers end together, so that their acks share a request.
  const lastStarted = latch();
  await mq.subscribe({ topic, group }, async ({ data }) => {
    if (data === 7) lastStarted.open();
    await lastStarted.opened;
    return data === 5 ? dead("no SKU", { cause: "catalogue" }) : undefined;
  });
  await expect.poll(() => broker.counts(topic, group)).toMatchObject({ succeeded: 7, dead: 1 });
  expect(proxy.to("/ack")[0]!.body.acks).toHaveLength(8);
  expect(mq.lines.filter(({ level }) => level === "warn")).toMatchObject([
    { text: expect.stringContaining("refused") },
  ]);
});

test("failures that name one cause are grouped, by a verdict or by causeOf, whatever their errors say", async () => {
  const topic = unique();
  const causeOf = (error: any) => error.code;
  const cause = "网关".repeat(50);
  await testClient(broker.url).subscribe({ topic, group, causeOf, create: { maxRetries: 0 } }, ({ data }) => {
    if (data === 0) return dead("rejected", { cause });
    if (data === 1) return retry(new RangeError("over quota"), { cause });
    throw Object.assign(new TypeError("socket closed"), { code: data === 2 ? cause : undefined });
  });
  await broker.publish(topic, ...numbers(4));
  await expect.poll(() => broker.counts(topic, group)).toMatchObject({ dead: 4 });
  const { deliveries } = await broker.get(`/deliveries?topic=${topic}&state=dead`);
  const [unnamed, ...named] = deliveries.map(({ fingerprint }: any) => fingerprint);
  expect(new Set(named).size).toBe(1);
  expect(named).not.toContain(unnamed);
});

test("a message published to another broker does not name the handled one as its parent", async () => {
  const [topic, next] = [unique(), unique()];
  const elsewhere = testClient((await testProxy(broker.url)).url);
  await testClient(broker.url).subscribe({ topic, group }, ({ headers }) =>
    elsewhere.publish(next, { data: 1, headers }),
  );
  await broker.publish(topic, { data: 1, headers: { tenant: "a", "glassmq-parent-id": "1" } });
  expect((await broker.pull(next, group, { waitMs: 20_000 }))[0].headers).toEqual({ tenant: "a" });
});
