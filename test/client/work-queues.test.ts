import { afterAll, describe, expect, test } from "vitest";
import { pauseGroup } from "../../client/index.ts";
import { eventually, testBroker, unique } from "../support/broker.ts";
import { bothQueues, group } from "./queues.ts";
import { latch, range } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

const HOUR = 3_600_000;
const bodies = (deliveries: { data: any }[]) => deliveries.map(({ data }) => data);

describe.each(bothQueues(broker))("$name", ({ open, collecting }) => {
  test("higher priorities go first, fair keys alternate within one, and an order key keeps its order", async () => {
    const queue = open();
    const topic = unique();
    await queue.mq.putGroup(topic, group);
    await queue.mq.publishAll(topic, [
      { data: "plain 1" },
      { data: "head", orderKey: "k" },
      { data: "follower", orderKey: "k", priority: 255 },
      ...["a1", "a2", "a3", "b1", "b2", "c1"].map((data) => ({ data, priority: 5, fairKey: data[0] })),
      { data: "urgent", priority: 9 },
    ]);
    const seen = await (await collecting({ concurrency: 1 }, queue, topic)).received(10);
    expect(bodies(seen)).toEqual(["urgent", "a1", "b1", "c1", "a2", "b2", "a3", "plain 1", "head", "follower"]);
    expect(seen[1]).toMatchObject({ priority: 5, fairKey: "a" });
  });

  test("maxInFlightPerFairKey caps each key, and not the messages without one", async () => {
    const { mq } = open();
    const topic = unique();
    const finish = latch();
    const started: unknown[] = [];
    const { counts } = await mq.subscribe({ topic, group, create: { maxInFlightPerFairKey: 2 } }, ({ data }) => {
      started.push(data);
      return finish.opened;
    });
    await mq.publishAll(
      topic,
      [..."aaaa---b"].map((data) => ({ data, fairKey: data === "-" ? undefined : data })),
    );
    await expect.poll(() => started.toSorted().join("")).toBe("---aab");
    finish.open();
    await eventually(() => counts.succeeded === 8);
  });

  test("reschedule moves a timer with its TTL, and does not overtake the publish before it", async () => {
    const { mq, topic, received, advance } = await collecting({ concurrency: 1 });
    void mq.publish(topic, { data: "later", key: "SO-1", delayMs: HOUR, ttlMs: HOUR / 2 });
    expect(await mq.reschedule(topic, "SO-1", { delayMs: 3 * HOUR + 0.5 })).toEqual({ rescheduled: 1, tooLate: 0 });
    await mq.publish(topic, { data: "sooner", key: "SO-2", delayMs: 9 * HOUR });
    await mq.reschedule(topic, "SO-2", { delayMs: 2 * HOUR });
    await advance(2 * HOUR);
    expect(bodies(await received(1))).toEqual(["sooner"]);
    await advance(HOUR + 1);
    expect(bodies(await received(2))).toEqual(["sooner", "later"]);
    expect(await mq.reschedule(topic, "SO-1", { delayMs: HOUR })).toEqual({ rescheduled: 0, tooLate: 1 });
    await expect(mq.reschedule(topic, "SO-1", {})).rejects.toThrow("exactly one of delayMs and deliverAt");
  });

  test("a duplicate says that its first message was cancelled, and cancel can free the dedup key", async () => {
    const { mq, topic } = await collecting();
    const timer = { data: 1, key: "SO-1", dedupKey: "timer", delayMs: HOUR };
    const { id } = await mq.publish(topic, timer);
    expect(await mq.publish(topic, timer)).toEqual({ id, duplicate: true, groups: 1 });
    await mq.cancel(topic, "SO-1");
    expect(await mq.publish(topic, timer)).toEqual({ id, duplicate: true, groups: 1, cancelled: true });
    await mq.cancel(topic, "SO-1", { freeDedupKey: true });
    expect(await mq.publish(topic, timer)).toMatchObject({ duplicate: false });
  });

  test("with a breaker an outage leaves no dead letter, while a message that fails by itself still dies", async () => {
    const { mq, deadErrors } = open();
    const topic = unique();
    let isDown = true;
    const create = { breaker: { probeMs: 10 }, retryDelayMs: 0, maxRetries: 1 };
    const { counts } = await mq.subscribe({ topic, group, create }, ({ data }) => {
      if (isDown || data === "bad") throw new Error(isDown ? "the gateway is down" : "bad number");
    });
    await mq.publishAll(
      topic,
      range(4).map((data) => ({ data })),
    );
    await eventually(() => counts.failed >= 12);
    isDown = false;
    await eventually(() => counts.succeeded === 4);
    await mq.publish(topic, { data: "bad" });
    await expect.poll(() => deadErrors(topic)).toEqual([expect.stringContaining("bad number")]);
  });

  test("pauseGroup holds the whole group for its time, and costs no attempt", async () => {
    const { mq, advance } = open();
    const topic = unique();
    const seen: string[] = [];
    await mq.subscribe({ topic, group, concurrency: 1 }, ({ data, attempt }) => {
      if (seen.push(`${data} ${attempt}`) === 1) return pauseGroup(HOUR);
    });
    const { id } = await mq.publish(topic, { data: "first" });
    await eventually(
      async () =>
        seen.length === 1 && (await mq.request<any>("GET", `/messages/${id}`)).deliveries[0].state === "pending",
    );
    await mq.publish(topic, { data: "second" });
    await advance(HOUR / 2);
    expect(seen).toEqual(["first 1"]);
    await advance(HOUR / 2);
    await expect.poll(() => seen).toEqual(["first 1", "first 1", "second 1"]);
  });

  test("a schedule publishes at each tick and on request, until it is deleted", async () => {
    const { mq, topic, received, advance } = await collecting({ concurrency: 1 });
    const message = { data: { report: "daily" }, priority: 1 };
    const { nextAt } = await mq.putSchedule(topic, "report", {
      cron: "0 9 * * *",
      timeZone: "Asia/Shanghai",
      catchUp: "all",
      message,
    });
    expect(nextAt).toMatch(/T01:00:00.000Z$/);
    await advance(48 * HOUR);
    const { id } = await mq.runSchedule(topic, "report");
    const ticks = (await received(3)).map(
      ({ headers }) => Date.parse(headers!["glassmq-scheduled-at"]!) - Date.parse(nextAt!),
    );
    expect(ticks.slice(0, 2)).toEqual([0, 24 * HOUR]);
    expect((await received(3))[2]).toMatchObject({ id, ...message });
    await expect
      .poll(async () => (await mq.getSchedule(topic, "report")).runs.map(({ outcome }) => outcome))
      .toEqual(range(3).map(() => "succeeded"));
    expect([await mq.deleteSchedule(topic, "report"), await mq.deleteSchedule(topic, "report")]).toEqual([true, false]);
    await expect(mq.putSchedule(topic, "bad", { cron: "0 25 * * *", message })).rejects.toThrow("hour");
  });
});
