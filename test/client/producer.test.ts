import { afterAll, expect, test } from "vitest";
import { GlassMQ } from "../../client/index.ts";
import { eventually, testBroker, unique } from "../support/broker.ts";
import { latch, range, testClient, testProxy } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

const stored = async (topic: string) => (await broker.pull(topic, "check")).map(({ data }) => data);

test("calls made together share a request, as do those made while it is under way", async () => {
  const held = latch();
  const proxy = await testProxy(broker.url, () => held.opened.then(() => "pass"));
  const mq = testClient(proxy.url);
  const topic = unique();
  const calls = range(3).map((data) => mq.publish(topic, { data }));
  await eventually(() => proxy.requests.length === 1);
  calls.push(mq.publish(topic, { data: 3 }));
  await new Promise(setImmediate);
  calls.push(mq.publish(topic, { data: 4 }));
  held.open();

  const ids = (await Promise.all(calls)).map(({ id }) => id);
  expect(proxy.requests.map(({ body }) => body.messages.length)).toEqual([3, 2]);
  expect((await broker.pull(topic, "check")).map(({ id, data }) => [id, data])).toEqual(
    ids.map((id, n) => [id, `${n}`]),
  );
});

test("more messages or bytes than one request may hold are split over several", async () => {
  const mq = testClient(broker.url);
  const topic = unique();
  const large = range(18).map(() => mq.publish(topic, { data: "界".repeat(340_000) }));
  const published = await Promise.all([...large, ...range(2100).map((data) => mq.publish(topic, { data }))]);
  expect(new Set(published.map(({ id }) => id)).size).toBe(2118);
});

test("a bad message fails alone, and those gathered with it keep their order", async () => {
  const mq = testClient(broker.url);
  const topic = unique();
  const faults: Record<number, object> = {
    2: { delayMs: -1 },
    5: { data: "x".repeat(2 ** 20 + 1) },
    6: { onlyGroups: ["absent"] },
    8: { orderkey: "misspelt" },
  };
  const results = await Promise.allSettled(range(10).map((data) => mq.publish(topic, { data, ...faults[data] })));
  const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason.message] : []));
  expect(errors).toEqual([/"delayMs"/, /limit/, /absent/, /"orderkey"/].map((text) => expect.stringMatching(text)));
  expect(await stored(topic)).toEqual(["0", "1", "3", "4", "7", "9"]);
});

test("publishAll stores all of its messages or none, also when gathered with others", async () => {
  const mq = testClient(broker.url);
  const topic = unique();
  const [bad, good] = await Promise.allSettled([
    mq.publishAll(topic, [{ data: "a" }, { data: "b", ttlMs: -1 }]),
    mq.publishAll(topic, [{ data: "c" }, { data: "d" }]),
  ]);
  expect([bad.status, (good as any).value.length]).toEqual(["rejected", 2]);
  expect(await stored(topic)).toEqual(["c", "d"]);
});

test("a full group refuses only the messages that do not fit", async () => {
  const topic = unique();
  await broker.putGroup(topic, "check", { maxLength: 3, overflow: "reject" });
  const mq = testClient(broker.url);
  const results = await Promise.allSettled(range(5).map((data) => mq.publish(topic, { data })));
  expect(results.map((result: any) => result.reason?.code)).toEqual([...Array(3), "group_full", "group_full"]);
});

test("lost requests and lost answers neither double nor reorder messages", async () => {
  const faults = ["lose-answer", "bad-gateway", "lose-request", "pass", "lose-answer"] as const;
  const topic = unique();
  const later: Promise<unknown>[] = [];
  const proxy = await testProxy(broker.url, () => {
    const number = proxy.requests.length;
    if (number <= faults.length) later.push(mq.publish(topic, { data: number }));
    return faults[number - 1] ?? "pass";
  });
  const mq = testClient(proxy.url);
  await mq.publish(topic, { data: 0 });
  await mq.publish(topic, { data: "last" });
  await Promise.all(later);
  expect((await stored(topic)).filter((data) => data !== "last")).toEqual(["0", "1", "2", "3", "4", "5"]);
  expect(new Set(proxy.requests.slice(0, 4).map(({ idempotencyKey }) => idempotencyKey)).size).toBe(1);
});

test("it moves past addresses that fail or stay silent, and stays with the one that works", async () => {
  const [broken, silent] = [
    await testProxy(broker.url, () => "lose-request"),
    await testProxy(broker.url, () => "hang"),
  ];
  const mq = testClient([broken.url, silent.url, broker.url], { requestTimeoutMs: 1500 });
  const topic = unique();
  for (const data of range(3)) await mq.publish(topic, { data });
  expect(await stored(topic)).toEqual(["0", "1", "2"]);
  expect([broken.requests.length, silent.requests.length]).toEqual([1, 1]);
});

test("it gives up after retryForMs, and names the address", async () => {
  const proxy = await testProxy(broker.url, () => "lose-request");
  const publishing = testClient(proxy.url, { retryForMs: 50 }).publish(unique(), { data: 1 });
  await expect(publishing).rejects.toMatchObject({ code: "unreachable", message: expect.stringContaining(proxy.url) });
});

test("a refusal that is no message's fault is neither retried nor split", async () => {
  const proxy = await testProxy(broker.url);
  const mq = testClient(proxy.url, { token: "wrong" });
  const results = await Promise.allSettled(range(4).map((data) => mq.publish("orders", { data })));
  expect(results.map((result: any) => result.reason.status)).toEqual([401, 401, 401, 401]);
  expect(proxy.requests).toHaveLength(1);
});

test("a full buffer refuses further messages until earlier ones are confirmed", async () => {
  const mq = testClient(broker.url, { maxBufferedMessages: 2, maxBufferedSize: 100 });
  const topic = unique();
  const results = await Promise.allSettled(range(3).map((data) => mq.publish(topic, { data })));
  expect(results.map((result: any) => result.reason?.code)).toEqual([undefined, undefined, "buffer_full"]);
  await expect(mq.publish(topic, { data: "x".repeat(100) })).rejects.toMatchObject({ code: "buffer_full" });
  await mq.publish(topic, { data: 3 });
});

test("close waits for what was published, and refuses more", async () => {
  const mq = testClient(broker.url);
  const topic = unique();
  void mq.publish(topic, { data: "unawaited" });
  await mq.close();
  expect(await stored(topic)).toEqual(["unawaited"]);
  await expect(mq.publish(topic, { data: 1 })).rejects.toMatchObject({ code: "closed" });
});

test("the traceparent option is sent with each message that has none", async () => {
  const mq = testClient(broker.url, { traceparent: () => "from-span" });
  const topic = unique();
  await mq.publishAll(topic, [{ data: 1 }, { data: 2, headers: { traceparent: "own" } }]);
  expect((await broker.pull(topic, "check")).map(({ headers }) => headers.traceparent)).toEqual(["from-span", "own"]);
});

test("an address without its scheme, or a missing or garbled token, is refused at once", () => {
  expect(() => new GlassMQ({ url: "localhost:8080", token: "t" })).toThrow("must start with http://");
  expect(() => new GlassMQ({ url: broker.url, token: " " })).toThrow("GLASSMQ_TOKEN");
  expect(() => new GlassMQ({ url: broker.url, token: "“pasted”" })).toThrow("a character that no token has");
});
