import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { eventually, testBroker, topicPath, unique } from "../support/broker.ts";
import { latch, range, testClient, testProxy } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

const HOUR = 3_600_000;

// With these limits, a close that waited for any retry or timeout would outlast the test.
test.each(["lose-request", "hang"] as const)("close keeps to its grace when requests %s", async (fault) => {
  let away = false;
  const proxy = await testProxy(broker.url, () => (away ? fault : "pass"));
  const mq = testClient(proxy.url, { retryForMs: HOUR, requestTimeoutMs: HOUR });
  const [topic, stream] = [unique(), unique()];
  await broker.put(topicPath(stream), { stream: {} });
  const gone = latch();
  let running = 0;
  const handler = ({ data }: any) => {
    running++;
    return data === "ends" ? gone.opened : new Promise(() => {});
  };
  await mq.subscribe({ topic, group: "service" }, handler);
  await mq.read({ topic: stream, reader: "index" }, handler);
  for (const name of [topic, stream]) await mq.publishAll(name, [{ data: "ends" }, { data: "hangs" }]);
  await eventually(() => running === 3);

  away = true;
  gone.open();
  const calls = Promise.allSettled([
    ...range(2500).map((data) => mq.publish(topic, { data })),
    mq.cancel(topic, "SO-1"),
    mq.subscribe({ topic, group: "late" }, () => {}),
  ]);
  await mq.close(10);
  expect(new Set((await calls).map((call: any) => call.reason.code))).toEqual(new Set(["unreachable", "closed"]));
});

test("after its grace, close still stores what was published while the broker answers", async () => {
  const mq = testClient(broker.url);
  const topic = unique();
  const published = Promise.all(range(3000).map((data) => mq.publish(topic, { data })));
  await mq.close(0);
  expect(await published).toHaveLength(3000);
});

test("stop cuts off an idle long poll, and a handler that outlasts the grace loses no attempt", async () => {
  const proxy = await testProxy(broker.url, ({ body }) => (body.waitMs > 1000 ? "hang" : "pass"));
  const topic = unique();
  await broker.publish(topic, { data: 1, maxRetries: 0 });
  const subscription = await testClient(proxy.url).subscribe({ topic, group: "service" }, async (_, { signal }) => {
    await once(signal, "abort");
    throw signal.reason;
  });
  await eventually(() => proxy.requests.some(({ body }) => body.waitMs > 1000));
  await subscription.stop(10);
  expect(subscription.counts).toMatchObject({ failed: 0, succeeded: 0 });
  expect(await broker.pull(topic, "service", { waitMs: 5000 })).toMatchObject([{ attempt: 1 }]);
});

test("an answer that is on its way when an idle subscription stops is handed back, with no attempt lost", async () => {
  const [topic, idle, answered] = [unique(), latch(), latch()];
  // It keeps an answer with deliveries until the client has hung up.
  const relay = createServer({ allowHalfOpen: true }, (client) => {
    const upstream = connect(Number(new URL(broker.url).port), "127.0.0.1");
    client.on("data", (bytes) => bytes.includes('"waitMs":20000') && idle.open());
    upstream.on("data", (bytes) => {
      if (!bytes.includes("receipt")) return void client.write(bytes);
      client.once("end", () => client.end(bytes));
      answered.open();
    });
    client.on("error", () => {}).pipe(upstream);
    onTestFinished(() => void client.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  const mq = testClient(`http://127.0.0.1:${(relay.address() as AddressInfo).port}`);
  const subscription = await mq.subscribe({ topic, group: "service", leaseMs: HOUR }, () => {});
  await idle.opened;
  await broker.publish(topic, { data: 1 });
  await answered.opened;
  await subscription.stop();
  expect(await broker.pull(topic, "service")).toMatchObject([{ attempt: 1 }]);
});
