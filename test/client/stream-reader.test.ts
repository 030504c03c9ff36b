import { afterAll, expect, test } from "vitest";
import { dead, release, retry, retryIn } from "../../client/index.ts";
import { eventually, testBroker, topicPath, unique } from "../support/broker.ts";
import { latch, range, testClient, testProxy } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

async function stream(settings: object, count: number) {
  const topic = unique();
  await broker.put(topicPath(topic), { stream: settings });
  await broker.publish(topic, ...range(count).map((data) => ({ data })));
  return topic;
}

test("a named reader reads each partition in order, and goes on where it stopped", async () => {
  const topic = await stream({ partitions: 3 }, 30);
  const mq = testClient(broker.url);
  const offsets: string[][] = [[], [], []];
  const read = () =>
    mq.read({ topic, reader: "search", batchSize: 4 }, ({ partition, offset }) => offsets[partition!]!.push(offset!));
  const first = await read();
  await eventually(() => offsets.flat().length === 30);
  await first.stop();
  await broker.publish(topic, ...range(6).map((data) => ({ data })));
  await read();
  await expect.poll(() => offsets).toEqual(range(3).map(() => range(12).map(String)));
});

test("from latest reads exactly what is published after the call returns", async () => {
  const topic = await stream({ partitions: 1 }, 3);
  const seen: unknown[] = [];
  await testClient(broker.url).read({ topic, from: "latest" }, ({ data }) => seen.push(data));
  await broker.publish(topic, { data: "new" });
  await expect.poll(() => seen).toEqual(["new"]);
});

test("a failure holds the partition until the handler succeeds or says dead", async () => {
  const topic = await stream({ partitions: 1 }, 3);
  const seen: unknown[] = [];
  await testClient(broker.url).read({ topic }, ({ data }) => {
    seen.push(data);
    if (seen.length === 1) throw new Error("not yet");
    if (seen.length === 2) return retryIn(1);
    if (data === 1) return dead("unusable");
  });
  await expect.poll(() => seen).toEqual([0, 0, 0, 1, 2]);
});

test.each([
  ["a failure with a pause of 0", () => retry("not yet", { pauseMs: 0 })],
  ["a release", () => release()],
])("a reader backs off after %s", async (_, verdict) => {
  const topic = await stream({ partitions: 1 }, 1);
  const calledAt: number[] = [];
  await testClient(broker.url).read({ topic }, () => (calledAt.push(performance.now()) < 4 ? verdict() : undefined));
  await eventually(() => calledAt.length === 4);
  // The three pauses are at least 25, 50 and 100 ms.
  expect(calledAt[3]! - calledAt[0]!).toBeGreaterThan(170);
});

test("offsets that retention has removed stall a reader, unless it may skip them", async () => {
  const topic = await stream({ partitions: 1, maxAgeMs: 60_000 }, 3);
  await broker.put(`${topicPath(topic)}/partitions/0/readers/slow`, { offset: "1" });
  broker.broker.clock.advance(120_000);
  await broker.publish(topic, { data: "kept" });
  await broker.broker.upkeep.run("retention");

  const mq = testClient(broker.url);
  const seen: unknown[] = [];
  const stalled = await mq.read({ topic, reader: "slow" }, ({ data }) => seen.push(data));
  await eventually(() => mq.lines.some(({ level }) => level === "warn"));
  await stalled.stop();
  expect(seen).toEqual([]);
  await mq.read({ topic, reader: "slow", skipRemoved: true }, ({ data }) => seen.push(data));
  await expect.poll(() => seen).toEqual(["kept"]);
  await mq.read({ topic, from: "0", skipRemoved: true }, ({ data }) => seen.push(data));
  await expect.poll(() => seen).toEqual(["kept", "kept"]);
});

test("reading a topic that is not a stream is refused", async () => {
  const topic = unique();
  await broker.publish(topic, { data: 1 });
  await expect(testClient(broker.url).read({ topic }, () => {})).rejects.toMatchObject({ code: "not_a_stream" });
});

test.each([undefined, [0]])("close ends a reader that is still starting, with partitions %j", async (partitions) => {
  const topic = await stream({ partitions: 1 }, 1);
  // With a second address, a request that is only cut off is sent again.
  const mq = testClient([broker.url, broker.url]);
  const reading = mq.read({ topic, partitions, reader: "search" }, () => {}).catch((error) => error);
  await mq.close();
  expect(await reading).toMatchObject({ code: "closed" });
});

test("stop saves an offset that could not be saved during an outage", async () => {
  const topic = await stream({ partitions: 1 }, 3);
  let away = false;
  const proxy = await testProxy(broker.url, () => (away ? "lose-request" : "pass"));
  const mq = testClient(proxy.url, { retryForMs: 0 });
  const reader = await mq.read({ topic, reader: "search" }, () => (away = true));
  await eventually(() => mq.lines.some(({ level }) => level === "warn"));
  away = false;
  await reader.stop();
  expect(await broker.get(`${topicPath(topic)}/partitions/0/readers/search`)).toMatchObject({ offset: "3" });
});

test.each([
  ["is made again", undefined, range(4)],
  ["is restored", "1", [1, 2, 3]],
])("a named reader goes back with a stream that %s during an outage", async (_, offset, expected) => {
  const topic = await stream({ partitions: 1 }, 3);
  const readerPath = `${topicPath(topic)}/partitions/0/readers/search`;
  let away = false;
  const proxy = await testProxy(broker.url, () => (away ? "lose-request" : "pass"));
  const mq = testClient(proxy.url, { retryForMs: 0 });
  const seen: unknown[] = [];
  await mq.read({ topic, reader: "search" }, ({ data }) => seen.push(data));
  await expect.poll(async () => (await broker.get(readerPath)).offset).toBe("3");
  away = true;
  // It ends the read that may be waiting.
  await broker.publish(topic, { data: "last" });
  await eventually(() => mq.lines.some(({ level }) => level === "warn"));
  await broker.delete(`${topicPath(topic)}?force=true`);
  await broker.put(topicPath(topic), { stream: {} });
  await broker.publish(topic, ...range(4).map((data) => ({ data })));
  if (offset) await broker.put(readerPath, { offset });
  seen.length = 0;
  away = false;
  await expect.poll(() => seen, { timeout: 10_000 }).toEqual(expected);
});

test("stop lets a handler finish within the grace, and after it aborts the handler and saves nothing more", async () => {
  const topic = await stream({ partitions: 1 }, 3);
  const readerPath = `${topicPath(topic)}/partitions/0/readers/search`;
  const mq = testClient(broker.url);
  const holding = async () => {
    const [done, signals] = [latch(), [] as AbortSignal[]];
    const reader = await mq.read({ topic, reader: "search" }, (_, { signal }) => signals.push(signal) && done.opened);
    return { reader, done, signal: await eventually(() => signals[0]) };
  };
  const first = await holding();
  const stopped = first.reader.stop(60_000);
  first.done.open();
  await stopped;
  expect([first.signal.aborted, (await broker.get(readerPath)).offset]).toEqual([false, "1"]);

  const second = await holding();
  await second.reader.stop(1);
  expect(second.signal.aborted).toBe(true);
  await broker.put(readerPath, { offset: "3" });
  second.done.open();
  await second.reader.stop();
  expect(await broker.get(readerPath)).toMatchObject({ offset: "3" });

  await broker.publish(topic, { data: 3 });
  const third = await holding();
  third.signal.addEventListener("abort", third.done.open);
  await third.reader.stop();
  expect(third.signal.aborted).toBe(true);
});
