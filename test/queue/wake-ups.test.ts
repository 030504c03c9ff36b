import { expect, test } from "vitest";
import { eventually, groupPath, topicPath } from "../support/broker.ts";
import { bodies, sharedBroker, texts, waitingOn } from "./support.ts";

// With no upkeep nothing polls, so only a wake-up can answer these pulls.
const mq = sharedBroker({ manualUpkeep: true });

/** Starts a long poll, lets it find nothing, acts, and returns what the poll then gets. */
async function wokenBy(topic: string, act: () => Promise<unknown>) {
  const waiting = mq.pull(topic, "g", { waitMs: 10_000, max: 1 });
  await eventually(() => mq.broker.engine.waiters.waiting().some((one) => one.topic.name === topic && !one.asking));
  await act();
  return bodies(await waiting);
}

async function holding(settings: object, ...messages: object[]) {
  const topic = await mq.topicWith(settings);
  const [id] = await mq.publish(topic, ...messages);
  return { topic, id, held: await mq.pull(topic, "g", { max: 1 }) };
}

test.each([
  ["a plain message", {}],
  ["one with a TTL", { ttlMs: 60_000 }],
  ["one with a priority", { priority: 3 }],
  ["one with an order key", { orderKey: "k" }],
  ["the end of a delay", { delayMs: 40 }],
])("%s wakes a waiting pull", async (_, fields) => {
  const topic = await mq.topicWith();
  expect(await wokenBy(topic, () => mq.publish(topic, { data: "x", ...fields }))).toEqual(["x"]);
});

test("each of several delays wakes a pull in its turn", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, ...[60, 120, 180].map((delayMs) => ({ data: String(delayMs), delayMs })));
  for (const data of ["60", "120", "180"])
    expect(bodies(await mq.pull(topic, "g", { waitMs: 10_000, max: 1 }))).toEqual([data]);
});

test.each([
  ["a release", "release", {}],
  ["a retry that is due at once", "retry", { delayMs: 0 }],
  ["the end of a backoff", "retry", { delayMs: 40 }],
  ["the end of a consumer's pause", "release", { pauseMs: 60 }],
])("%s wakes a waiting pull", async (_, outcome, rest) => {
  const { topic, held } = await holding({}, { data: "x" });
  expect(await wokenBy(topic, () => mq.ack(held, outcome, rest))).toEqual(["x"]);
});

test.each([
  ["the head of an order key", {}, { orderKey: "k" }],
  ["a delivery under maxInFlight", { maxInFlight: 1 }, {}],
  ["a delivery under the cap of its fair key", { maxInFlightPerFairKey: 1 }, { fairKey: "k" }],
])("finishing %s wakes a pull for the next", async (_, settings, fields) => {
  const { topic, held } = await holding(settings, ...texts(2, fields));
  expect(await wokenBy(topic, () => mq.ack(held))).toEqual(["1"]);
});

test("a redrive, a resume, a moved timer and a forwarded dead letter each wake a pull", async () => {
  const dead = await holding({}, { data: "redriven" });
  await mq.ack(dead.held, "dead");
  expect(await wokenBy(dead.topic, () => mq.post(`/messages/${dead.id}/redrive`))).toEqual(["redriven"]);

  const paused = await holding({ paused: true }, { data: "resumed" });
  expect(await wokenBy(paused.topic, () => mq.put(groupPath(paused.topic, "g"), { paused: false }))).toEqual([
    "resumed",
  ]);

  const timer = await holding({}, { data: "moved", key: "k", delayMs: 600_000 });
  expect(
    await wokenBy(timer.topic, () => mq.post(`${topicPath(timer.topic)}/reschedule`, { key: "k", delayMs: 0 })),
  ).toEqual(["moved"]);

  const parked = await mq.topicWith();
  const source = await holding({ deadLetter: { topic: parked } }, { data: "forwarded" });
  expect(await wokenBy(parked, () => mq.ack(source.held, "dead"))).toEqual(["forwarded"]);
});

test("a rate limit wakes a pull when it allows the next delivery", async () => {
  const topic = await mq.topicWith({ ratePerSecond: 20 });
  await mq.publish(topic, ...texts(21));
  expect(await mq.pull(topic, "g")).toHaveLength(20);
  expect(bodies(await mq.pull(topic, "g", { waitMs: 10_000 }))).toEqual(["20"]);
});

test("another node's publish is found by the poll, and by nothing else", async () => {
  const topic = await mq.topicWith();
  const other = await mq.addNode();
  const found = await wokenBy(topic, async () => {
    await other.publish(topic, { data: "x" });
    expect(waitingOn(mq.broker, topic)).toBe(1);
    await mq.broker.upkeep.run("watch");
  });
  expect(found).toEqual(["x"]);
});

test("a pull does not come back empty because another claim had locked the run", async () => {
  const topic = await mq.topicWith();
  const nodes = [mq, await mq.addNode()];
  await mq.publish(topic, ...texts(200));
  const pulls = await Promise.all(texts(40).map((_, index) => nodes[index % 2]!.pull(topic, "g", { max: 1 })));
  expect(pulls.map(({ length }) => length)).toEqual(pulls.map(() => 1));
});
