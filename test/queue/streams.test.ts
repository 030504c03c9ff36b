import { expect, test, vi } from "vitest";
import { eventually, topicPath, unique } from "../support/broker.ts";
import { bodies, sharedBroker, texts } from "./support.ts";

const mq = sharedBroker();

async function stream(partitions: number) {
  const topic = unique();
  await mq.put(topicPath(topic), { stream: { partitions } });
  return { topic, part: (n: number) => `${topicPath(topic)}/partitions/${n}` };
}

test("the partition is the CRC-32 of the order key, else of the key, else turn by turn", async () => {
  const { topic } = await stream(7);
  const messages = [
    { data: "", orderKey: "123456789", key: "a" },
    { data: "", key: "123456789", dedupKey: "d" },
    { data: "", dedupKey: "d" },
    ...texts(2),
  ];
  const placed = (await mq.post(`${topicPath(topic)}/messages`, { messages })).messages.map(
    ({ partition, offset }: any) => `${partition}@${offset}`,
  );
  const standardCheckValue = 0xcbf43926 % 7;
  expect(placed).toEqual([
    `${standardCheckValue}@0`,
    `${standardCheckValue}@1`,
    `${standardCheckValue}@1`,
    "0@0",
    "1@0",
  ]);
});

test("a reader sees every offset once and in order, with 8 publishers racing on two nodes", async () => {
  const { topic, part } = await stream(1);
  const nodes = [mq, await mq.addNode()];
  const publishers = texts(8).map(async (_, index) => {
    const ids: string[] = [];
    for (let n = 0; n < 15; n++) ids.push(...(await nodes[index % 2]!.publish(topic, ...texts(3))));
    return ids;
  });
  const read: any[] = [];
  for (let from = "earliest"; read.length < 360; ) {
    const { messages, nextOffset } = await mq.get(`${part(0)}/messages?from=${from}&waitMs=20000`);
    read.push(...messages);
    from = nextOffset;
  }
  expect(read.map(({ offset }) => offset)).toEqual(bodies(texts(360)));
  expect(read.map(({ id }) => id).sort()).toEqual((await Promise.all(publishers)).flat().sort());
});

test("reading starts from earliest, latest, an offset or a time, and ignores delays", async () => {
  const { topic, part } = await stream(1);
  await mq.publish(topic, { data: "a" });
  await mq.advance(60_000);
  const time = new Date(mq.broker.clock.now()).toISOString().replace("Z", "+00:00");
  await mq.publish(topic, { data: "b", delayMs: 600_000 }, { data: "c" });
  const read = async (from: string) => bodies((await mq.get(`${part(0)}/messages?from=${from}`)).messages).join("");
  expect(await Promise.all(["earliest", "latest", "2", time].map(read))).toEqual(["abc", "", "c", "bc"]);
  expect((await mq.request("GET", `${part(0)}/messages?from=4`)).body.detail).toContain("next offset is 3");
  expect((await mq.request("GET", `${part(1)}/messages`)).status).toBe(404);
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["a", "c"]);
});

test("a reader keeps its place, and its lag is shown", async () => {
  const { topic, part } = await stream(1);
  await mq.publish(topic, ...texts(5));
  expect((await mq.request("GET", `${part(0)}/readers/r`)).status).toBe(404);
  await mq.put(`${part(0)}/readers/r`, { offset: "2" });
  expect(await mq.get(`${part(0)}/readers/r`)).toMatchObject({ offset: "2", lag: 3 });
  expect((await mq.get(`${topicPath(topic)}/partitions`)).partitions).toMatchObject([
    { nextOffset: "5", bytes: 5, readers: [{ name: "r", lag: 3 }] },
  ]);
});

test("partitions are set on an empty topic and never change", async () => {
  const { topic } = await stream(2);
  for (const change of [{ partitions: 3 }, null])
    expect((await mq.request("PUT", topicPath(topic), { stream: change })).status).toBe(409);
  expect((await mq.put(topicPath(topic), { stream: { maxAgeMs: 1000 } })).stream).toEqual({
    partitions: 2,
    maxAgeMs: 1000,
  });
  const used = unique();
  await mq.publish(used, { data: "x" });
  expect((await mq.request("PUT", topicPath(used), { stream: { partitions: 1 } })).body.code).toBe("not_empty");
});

test("a read that waits while its stream is deleted and made again is not left with the old offset", async () => {
  const topic = unique();
  await mq.put(topicPath(topic), { stream: {} });
  const waits = vi.spyOn(mq.broker.engine.streamWaiters, "wait");
  const read = mq.request("GET", `${topicPath(topic)}/partitions/0/messages?waitMs=1500`);
  await eventually(() => waits.mock.calls.length);
  await mq.delete(topicPath(topic));
  await mq.put(topicPath(topic), { stream: {} });
  expect((await read).body).toMatchObject({ code: "topic_not_found" });
});
