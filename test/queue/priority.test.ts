import { describe, expect, test } from "vitest";
import { eventually, groupPath } from "../support/broker.ts";
import { bodies, only, sharedBroker, texts, waitingOn } from "./support.ts";

const mq = sharedBroker();

const ofKey = (fairKey: string, count: number, fields: object = {}) =>
  texts(count).map(({ data }) => ({ data: fairKey + data, fairKey, ...fields }));

async function oneByOne(topic: string, count: number, nodes: Pick<typeof mq, "pull">[] = [mq]) {
  const got: string[] = [];
  for (let index = 0; index < count; index++)
    got.push(...bodies(await nodes[index % nodes.length]!.pull(topic, "g", { max: 1 })));
  return got;
}

test("sub-queues of every length take turns in one pull, and each keeps its order", async () => {
  const topic = await mq.topicWith();
  const lengths = { a: 1, 北: 2, c: 4, d: 5, e: 9 };
  await mq.publish(topic, ...Object.entries(lengths).flatMap(([key, length]) => ofKey(key, length)));
  expect(bodies(await mq.pull(topic, "g", { max: 18 })).join(" ")).toBe(
    "a0 北0 c0 d0 e0 北1 c1 d1 e1 c2 d2 e2 c3 d3 e3 d4 e4 e5",
  );
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["e6", "e7", "e8"]);
});

test("a group that has long had only plain batches still hands out the first urgent, single or delayed message in its place", async () => {
  const topic = await mq.topicWith({ leaseMs: 3_600_000 });
  const next = async (max = 4) => bodies(await mq.pull(topic, "g", { max }));
  await mq.publish(topic, { data: "delayed", delayMs: 60_000 });
  for (const [message, expected] of [
    [{ data: "urgent", priority: 1 }, "urgent"],
    [{ data: "single" }, "single"],
    [null, "delayed"],
  ] as const) {
    await mq.publish(topic, ...texts(40));
    for (let pull = 0; pull < 10; pull++) await next();
    await (message ? mq.publish(topic, message) : mq.advance(60_000));
    await mq.publish(topic, ...texts(4));
    expect(await next(5)).toEqual([expected, "0", "1", "2", "3"]);
  }
});

describe("priority", () => {
  const mixed = [0, 5, 255, 5, 0, 1].map((priority, index) => ({ data: `${priority}:${index}`, priority }));
  const inOrder = ["255:2", "5:1", "5:3", "1:5", "0:0", "0:4"];

  test("higher goes first and equals go in order: in one pull, one by one on two nodes, and to a waiting pull", async () => {
    const [whole, single, waited] = [await mq.topicWith(), await mq.topicWith(), await mq.topicWith()];
    const waiting = mq.pull(waited, "g", { waitMs: 20_000, max: 4 });
    await eventually(() => waitingOn(mq.broker, waited) === 1);
    for (const topic of [whole, single, waited]) await mq.publish(topic, ...mixed);
    expect(await mq.pull(whole, "g")).toMatchObject(inOrder.map((data) => ({ data })));
    expect(await oneByOne(single, 7, [mq, await mq.addNode()])).toEqual(inOrder);
    expect(bodies([...(await waiting), ...(await mq.pull(waited, "g"))])).toEqual(inOrder);
  });

  test("it lasts through a retry, a release, a redrive from the archive, a delay and forwarding", async () => {
    const topic = await mq.topicWith({ retryDelayMs: 1000, jitter: 0 });
    await mq.publish(topic, ...texts(10));
    const [id] = await mq.publish(topic, { data: "urgent", priority: 9, delayMs: 1000 });
    const next = async () => {
      const held = await mq.pull(topic, "g", { max: 1 });
      expect(held).toMatchObject([{ data: "urgent", priority: 9 }]);
      return held;
    };
    await mq.advance(1000);
    await mq.ack(await next(), "retry");
    await mq.advance(1000);
    await mq.ack(await next(), "release");
    await mq.ack(await next(), "dead");
    await mq.post(`/messages/${id}/archive`);
    await mq.post(`/messages/${id}/redrive`);
    await mq.putGroup(topic, "g", { deadLetter: { topic } });
    await mq.ack(await next(), "dead");
    await next();
  });

  test("an order key keeps its order whatever the priorities", async () => {
    const topic = await mq.topicWith();
    await mq.publish(
      topic,
      { data: "plain" },
      ...[1, 200].map((priority) => ({ data: `k${priority}`, priority, orderKey: "k" })),
    );
    const first = await mq.pull(topic, "g", { max: 1 });
    await mq.ack(first);
    expect(bodies([...first, ...(await mq.pull(topic, "g"))])).toEqual(["k1", "k200", "plain"]);
  });

  test("such deliveries are listed, cancelled, expired and pushed out like any other", async () => {
    const topic = await mq.topicWith({ maxLength: 3 });
    const ids = await mq.publish(
      topic,
      ...texts(4).map(({ data }) => ({ data, key: data, priority: 2, ttlMs: data === "2" ? 500 : null })),
    );
    const listed = await mq.get(`/deliveries?topic=${topic}&state=pending`);
    expect(listed.deliveries.map(({ id }: any) => id)).toEqual(ids.slice(1).reverse());
    await mq.post(`/topics/${topic}/cancel`, { key: "1" });
    await mq.advance(501);
    expect((await mq.get(groupPath(topic, "g"))).oldestPendingMs).toBeGreaterThan(500);
    expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1, dead: 2, cancelled: 1 }));
    expect(bodies(await mq.pull(topic, "g"))).toEqual(["3"]);
  });

  test.each([-1, 256, 1.5, "high"])("%j is refused", async (priority) => {
    const { body } = await mq.request("POST", "/topics/t/messages", { data: "x", priority });
    expect(body.detail).toContain('"priority" must be a whole number from 0 to 255');
  });
});

describe("fair keys", () => {
  test("one tenant's import does not make another's single message wait", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, ...ofKey("a", 1000));
    await mq.pull(topic, "g", { max: 5 });
    await mq.publish(topic, ...ofKey("b", 1));
    expect(await oneByOne(topic, 2)).toContain("b0");
    expect((await mq.get(`${groupPath(topic, "g")}/fair-keys`)).keys).toEqual([
      { fairKey: "a", waiting: 994, inFlight: 6 },
    ]);
  });

  test("keys take turns within a priority, across pulls and nodes, and messages without one count as a key", async () => {
    const [whole, single] = [await mq.topicWith(), await mq.topicWith()];
    for (const topic of [whole, single])
      await mq.publish(topic, ...ofKey("a", 3), ...ofKey("b", 2), ...ofKey("", 3), ...ofKey("c", 2, { priority: 1 }));
    const inTurn = ["c0", "c1", "0", "a0", "b0", "1", "a1", "b1", "2", "a2"];
    expect(bodies(await mq.pull(whole, "g"))).toEqual(inTurn);
    expect(await oneByOne(single, 11, [mq, await mq.addNode()])).toEqual(inTurn);
  });

  test("keys are compared byte for byte, and a number stands for its text", async () => {
    const topic = await mq.topicWith({ maxInFlightPerFairKey: 1 });
    await mq.publish(
      topic,
      ...["a", "A", "a ", "it's\\", "租户", "\0", 7, "7"].map((fairKey) => ({ data: "x", fairKey })),
    );
    const held = await mq.pull(topic, "g");
    expect(held).toHaveLength(7);
    expect((await mq.get(`${groupPath(topic, "g")}/fair-keys`)).keys).toEqual([
      { fairKey: "7", waiting: 1, inFlight: 1 },
    ]);
    expect(await mq.pull(topic, "g")).toEqual([]);
  });

  test("the cap holds on a backlog that is already there, across nodes and priorities, and spares other keys", async () => {
    const topic = await mq.topicWith();
    const other = await mq.addNode();
    await mq.publish(topic, ...ofKey("a", 50), ...ofKey("a", 1, { priority: 1 }), ...ofKey("b", 1), ...ofKey("", 5));
    await mq.putGroup(topic, "g", { maxInFlightPerFairKey: 2 });
    const held = (await Promise.all([mq, other, mq, other].map((node) => node.pull(topic, "g", { max: 3 })))).flat();
    held.push(...(await mq.pull(topic, "g")));
    const ofA = held.filter(({ fairKey }) => fairKey === "a");
    expect([ofA.length, held.length]).toEqual([2, 8]);
    await other.ack(ofA.slice(0, 1));
    expect(bodies(await mq.pull(topic, "g"))).toEqual(["a1"]);
  });
});
