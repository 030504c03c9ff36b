import { describe, expect, test } from "vitest";
import { groupPath } from "../support/broker.ts";
import { watchQueries } from "../support/queries.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { publishMany } from "../support/traffic.ts";
import { bodies, only, sharedBroker, texts } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true, clock: new StoppedClock() });
const groupOf = (topic: string) => mq.get(groupPath(topic, "g"));

/** Runs a consumer for some steps of simulated time. Returns how many attempts each step made. */
async function work(
  topic: string,
  steps: number,
  stepMs: number,
  fails: (data: string) => boolean,
  before?: (step: number) => unknown,
) {
  const attempts: number[] = [];
  for (let step = 0; step < steps; step++) {
    await before?.(step);
    const held = await mq.pull(topic, "g");
    await mq.ack(held.filter(({ data }) => !fails(data)));
    await mq.ack(
      held.filter(({ data }) => fails(data)),
      "retry",
      { error: "gateway down" },
    );
    attempts.push(held.length);
    await mq.advance(stepMs);
  }
  return attempts;
}

describe("the breaker", () => {
  test("rides out an outage with probes alone, resumes gently, and still lets bad messages die", async () => {
    const topic = await mq.topicWith({ breaker: {}, jitter: 0 });
    await mq.publish(topic, ...texts(2, { data: "poison" }));
    const during = await work(
      topic,
      20,
      10_000,
      () => true,
      () => mq.publish(topic, ...texts(10)),
    );
    expect(await groupOf(topic)).toMatchObject({ breakerOpenedAt: expect.any(String), counts: { dead: 0 } });
    expect(Math.max(...during.slice(3))).toBe(1);

    const after = await work(topic, 16, 20_000, (data) => data === "poison");
    // Each success allows one more in flight. A bad message is among each of the first two pulls.
    expect(after.filter((count) => count > 1).slice(0, 3)).toEqual([2, 3, 5]);
    expect(await groupOf(topic)).toMatchObject({ breakerOpenedAt: null, counts: only({ succeeded: 200, dead: 2 }) });
  });

  test.each([
    ["a message a minute", {}, 6],
    ["no retries", { maxRetries: 0 }, 1],
    ["priorities", { maxRetries: 1 }, 1],
  ])("leaves no dead letter with %s", async (name, settings, every) => {
    const topic = await mq.topicWith({ breaker: { probeMs: 10_000 }, jitter: 0, ...settings });
    const priority = name === "priorities" ? 3 : 0;
    await work(
      topic,
      14,
      10_000,
      () => true,
      (step) => step % every === 0 && mq.publish(topic, { data: "x", priority }),
    );
    await work(topic, 6, 100_000, () => false);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: Math.ceil(14 / every) }));
  });

  test("stays closed while a third fail, and lets a lone bad message die after its retries", async () => {
    const topic = await mq.topicWith({ breaker: {} });
    await mq.publish(topic, ...texts(90));
    const held = await mq.pull(topic, "g");
    const acks = held.map(({ receipt }, index) => ({ receipt, outcome: index % 3 > 0 ? "success" : "retry" }));
    await mq.post(`${groupPath(topic, "g")}/ack`, { acks });
    await mq.publish(topic, { data: "lone" });
    expect(await work(topic, 5, 60_000, () => true)).toEqual([1, 31, 31, 31, 0]);
    expect(await groupOf(topic)).toMatchObject({ breakerOpenedAt: null, counts: only({ succeeded: 60, dead: 31 }) });
  });

  test.each([
    ["with the successes before it", {}, true],
    ["ahead of those successes", {}, false],
    ["with no retries", { maxRetries: 0 }, true],
  ])("leaves no dead letter when an outage begins amid the last batch, reported %s", async (_, settings, together) => {
    const topic = await mq.topicWith({ breaker: {}, ...settings });
    await mq.publish(topic, ...texts(30));
    const held = await mq.pull(topic, "g");
    const acks = held.map(({ receipt }, index) => ({ receipt, outcome: index < 15 ? "success" : "retry" }));
    for (const some of together ? [acks] : [acks.slice(15), acks.slice(0, 15)])
      await mq.post(`${groupPath(topic, "g")}/ack`, { acks: some });
    await work(topic, 6, 60_000, () => true);
    expect(await groupOf(topic)).toMatchObject({ breakerOpenedAt: expect.any(String), counts: { dead: 0 } });
    await work(topic, 8, 60_000, () => false);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 30 }));
  });

  test.each([
    ["ten at once", 10, 10],
    ["more once another message has succeeded", 15, 0],
  ])("lets bad messages at the end of a batch die: %s", async (_, bad, deadAtOnce) => {
    const topic = await mq.topicWith({ breaker: {} });
    await mq.publish(topic, ...texts(20), ...texts(bad, { data: "poison" }));
    const held = await mq.pull(topic, "g");
    const acks = held.map(({ receipt, data }) => ({ receipt, outcome: data === "poison" ? "retry" : "success" }));
    await mq.post(`${groupPath(topic, "g")}/ack`, { acks });
    await work(topic, 6, 60_000, () => true);
    expect(await mq.counts(topic, "g")).toMatchObject({ dead: deadAtOnce });
    await mq.publish(topic, { data: "good" });
    await work(topic, 30, 60_000, (data) => data === "poison");
    expect(await groupOf(topic)).toMatchObject({ breakerOpenedAt: null, counts: only({ succeeded: 21, dead: bad }) });
  });

  test("stays closed when bad messages run out of retries before the good ones between them succeed", async () => {
    const topic = await mq.topicWith({ breaker: {}, maxRetries: 1, retryDelayMs: 0 });
    await mq.publish(topic, ...Array.from({ length: 30 }, (_, index) => ({ data: index % 2 ? "poison" : "slow" })));
    const held = await mq.pull(topic, "g");
    const slow = held.filter(({ data }) => data === "slow");
    await mq.ack(
      held.filter(({ data }) => data === "poison"),
      "retry",
    );
    await mq.ack(slow.slice(0, 1));
    await mq.advance(1);
    await mq.ack(await mq.pull(topic, "g"), "retry");
    expect(await groupOf(topic)).toMatchObject({
      breakerOpenedAt: null,
      counts: only({ succeeded: 1, processing: 14, dead: 15 }),
    });
  });

  test.each([
    ["an older job", -1],
    ["the first handler that met it", 20],
    ["one of the last handlers", 95],
  ])("opens on an outage amid the last batch while %s still runs", async (_name, hangs) => {
    const topic = await mq.topicWith({ breaker: {}, maxRetries: 1, retryDelayMs: 0 });
    if (hangs < 0) await mq.publish(topic, { data: "long" }).then(() => mq.pull(topic, "g"));
    await mq.advance(1);
    await mq.publish(topic, ...Array(100).fill({ data: "x" }));
    const acks = (await mq.pull(topic, "g"))
      .map(({ receipt }, index) => ({ receipt, outcome: index < 20 ? "success" : "retry" }))
      .filter((_, index) => index !== hangs);
    await mq.post(`${groupPath(topic, "g")}/ack`, { acks });
    await mq.advance(1);
    await mq.ack(await mq.pull(topic, "g"), "retry");
    expect(await groupOf(topic)).toMatchObject({ breakerOpenedAt: expect.any(String), counts: { dead: 0 } });
  });

  test("opens on lost leases too, holds on every node, and an operator's resume closes it", async () => {
    const topic = await mq.topicWith({ breaker: { probeMs: 3_600_000 } });
    const other = await mq.addNode();
    await mq.publish(topic, ...texts(25));
    await mq.pull(topic, "g", { max: 20 });
    await mq.advance(30_000);
    expect(await other.pull(topic, "g")).toEqual([]);
    await mq.putGroup(topic, "g", { paused: false });
    expect(await other.pull(topic, "g")).toHaveLength(5);
    expect((await groupOf(topic)).breakerOpenedAt).toBeNull();
  });
});

test("pauseMs in an ack holds the group on every node until pausedUntil, and never gets shorter", async () => {
  const topic = await mq.topicWith();
  const other = await mq.addNode();
  await mq.publish(topic, ...texts(3));
  const held = await other.pull(topic, "g", { max: 2 });
  await mq.ack(held.slice(0, 1), "release", { pauseMs: 5000 });
  await mq.ack(held.slice(1), "success", { pauseMs: 10 });
  expect(Date.parse((await groupOf(topic)).pausedUntil)).toBe(mq.broker.clock.now() + 5000);
  await mq.advance(4999);
  expect([await other.pull(topic, "g"), await mq.pull(topic, "g")]).toEqual([[], []]);
  await mq.advance(1);
  expect(bodies(await other.pull(topic, "g"))).toEqual(["0", "2"]);
  expect((await groupOf(topic)).pausedUntil).toBeNull();
});

describe("a message that crashes its consumer", () => {
  /** One process that fills its slots from these topics, and loses all that it holds if the crasher is among them. */
  async function crashLoop(topics: string[], pulls: number, max: number, consumer?: string) {
    for (let round = 0; round < 60; round++) {
      const held: any[][] = [];
      for (const topic of topics)
        for (let pull = 0; pull < pulls; pull++) {
          held.push(await mq.pull(topic, "g", { max, consumer, leaseMs: 1000 }));
          await mq.advance(1);
        }
      if (bodies(held.flat()).includes("crash")) for (let tick = 0; tick < 3; tick++) await mq.advance(499);
      else if (held.flat().length > 0) for (const some of held) await mq.ack(some);
      else if (
        (await Promise.all(topics.map((topic) => mq.counts(topic, "g")))).every(({ retrying }) => retrying === 0)
      )
        return;
      else await mq.advance(500);
    }
  }

  test.each([
    ["in one pull", 3, 1, 100, undefined],
    ["in one pull, with no retries", 0, 1, 100, "worker"],
    ["in a pull each", 1, 6, 1, "worker"],
  ])("dies alone when its neighbours were %s", async (_, maxRetries, pulls, max, consumer) => {
    const topic = await mq.topicWith({ maxRetries, retryDelayMs: 0 });
    await mq.publish(topic, ...texts(2), { data: "crash" }, ...texts(3));
    await crashLoop([topic], pulls, max, consumer);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 5, dead: 1 }));
    expect((await mq.get(`/deliveries?topic=${topic}&state=dead`)).deliveries).toMatchObject([{ preview: "crash" }]);
  });

  test("takes no message of another group that the same process consumes", async () => {
    const topics = [
      await mq.topicWith({ maxRetries: 1, retryDelayMs: 0 }),
      await mq.topicWith({ maxRetries: 1, retryDelayMs: 0 }),
    ];
    await mq.publish(topics[0]!, { data: "crash" });
    await mq.publish(topics[1]!, { data: "innocent" });
    await crashLoop(topics, 1, 1, "worker-2");
    expect(await Promise.all(topics.map((topic) => mq.counts(topic, "g")))).toEqual([
      only({ dead: 1 }),
      only({ succeeded: 1 }),
    ]);
  });

  test("leaves leases that are not read whole again for each few that are reclaimed", async () => {
    const topic = await mq.topicWith({ retryDelayMs: 0 });
    await publishMany(mq, topic, 4000);
    const queries = watchQueries();
    const summaries = async () => (await Promise.all(queries(/consumer IN/).map(({ rows }) => rows))).flat();
    // In the second crash, each has lost a lease before.
    for (let crash = 0; crash < 2; crash++) {
      for (let pull = 0; pull < 4; pull++) await mq.pull(topic, "g", { max: 1000, consumer: "hoarder", leaseMs: 1000 });
      await mq.advance(1500);
      expect(await mq.counts(topic, "g")).toEqual(only({ pending: 4000 }));
    }
    expect(new Set((await summaries()).map(({ items }) => items))).toEqual(new Set(["[]"]));
  });
});
