import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { dead, forward, release, retryIn, succeed } from "../../client/index.ts";
import { eventually, testBroker, unique } from "../support/broker.ts";
import { bothQueues, group } from "./queues.ts";
import { latch, range } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

const HOUR = 3_600_000;
const retryAtOnce = { retryDelayMs: 0 };

describe.each(bothQueues(broker))("$name", ({ open, collecting }) => {
  test("JSON, text and bytes arrive as they were published, with their fields", async () => {
    const { mq, topic, received } = await collecting({ concurrency: 1 });
    const fields = { key: "SO-1", routingKey: "order.paid", headers: { tenant: "北京" } };
    const first = await mq.publish(topic, { data: { price: 1.5, tags: ["é"] }, ...fields });
    await mq.publish(topic, { data: '{"looks":"like JSON"}' });
    await mq.publish(topic, { data: new Uint8Array([9, 0, 255, 9]).subarray(1, 3) });
    await mq.publish(topic, { data: '{"id": 9007199254740993}', contentType: "application/json" });
    await mq.publish(topic, { data: "" });
    await mq.publish(topic, { data: false });

    const [json, text, bytes, exact, empty, no] = await received(6);
    expect(first).toMatchObject({ duplicate: false, groups: 1 });
    expect(json).toMatchObject({ id: first.id, topic, group, attempt: 1, generation: 0, ...fields });
    expect(json!.data).toEqual({ price: 1.5, tags: ["é"] });
    expect(text!.data).toBe('{"looks":"like JSON"}');
    expect([...bytes!.data]).toEqual([0, 255]);
    expect(exact!.text).toBe('{"id": 9007199254740993}');
    expect([empty!.data, no!.data]).toEqual(["", false]);
  });

  test("each group gets every message, and the consumers of one group share them", async () => {
    const { mq } = open();
    const topic = unique();
    const seen = { stock: [] as unknown[], sms: [] as unknown[] };
    for (const name of ["stock", "stock", "sms"] as const) {
      await mq.subscribe({ topic, group: name }, ({ data }) => seen[name].push(data));
    }
    await Promise.all(range(50).map((data) => mq.publish(topic, { data })));
    await eventually(() => seen.stock.length >= 50 && seen.sms.length >= 50);
    await mq.close();
    for (const numbers of Object.values(seen)) expect(numbers.toSorted((a: any, b: any) => a - b)).toEqual(range(50));
  });

  test("a topic's first group gets what was published before it, and a later one does not", async () => {
    const queue = open();
    const topic = unique();
    await queue.mq.publish(topic, { data: "early" });
    const first = await collecting({ concurrency: 1 }, queue, topic);
    const later = await collecting({ group: "later" }, queue, topic);
    await queue.mq.publish(topic, { data: "late" });
    expect((await first.received(2)).map(({ data }) => data)).toEqual(["early", "late"]);
    expect((await later.received(1)).map(({ data }) => data)).toEqual(["late"]);
  });

  test("a filter lets only its routing keys through", async () => {
    const { mq, topic, received } = await collecting({ create: { filter: { routingKeys: ["order.*.eu"] } } });
    expect(await mq.publish(topic, { data: "us", routingKey: "order.paid.us" })).toMatchObject({ groups: 0 });
    await mq.publish(topic, { data: "eu", routingKey: "order.paid.eu" });
    expect((await received(1))[0]!.data).toBe("eu");
  });

  test("a second message with the same dedupKey is not stored", async () => {
    const { mq } = open();
    const topic = unique();
    const first = await mq.publish(topic, { data: 1, dedupKey: "a" });
    expect(await mq.publish(topic, { data: 2, dedupKey: "a" })).toMatchObject({ id: first.id, duplicate: true });
  });

  test("a delayed message waits for its time, and can be cancelled by key until then", async () => {
    const { mq, topic, received, advance } = await collecting({ concurrency: 1 });
    await mq.publish(topic, { data: "paid", key: "SO-1", delayMs: HOUR });
    await mq.publish(topic, { data: "unpaid", key: "SO-2", delayMs: HOUR });
    await mq.publish(topic, { data: "now" });
    expect((await received(1)).map(({ data }) => data)).toEqual(["now"]);
    expect(await mq.cancel(topic, "SO-1")).toEqual({ cancelled: 1, tooLate: 0 });
    await advance(HOUR);
    expect((await received(2)).map(({ data }) => data)).toEqual(["now", "unpaid"]);
  });

  test("a handler that throws is retried, until the message is dead with its error and cause", async () => {
    const { mq, deadErrors } = open();
    const topic = unique();
    const attempts: number[] = [];
    await mq.subscribe({ topic, group, create: { ...retryAtOnce, maxRetries: 2 } }, ({ attempt }) => {
      attempts.push(attempt);
      throw new RangeError("out of stock", { cause: new Error("shelf is empty") });
    });
    await mq.publish(topic, { data: 1 });
    await expect.poll(() => deadErrors(topic)).toHaveLength(1);
    expect(attempts).toEqual([1, 2, 3]);
    expect((await deadErrors(topic))[0]).toMatch(
      /^RangeError: out of stock\n +at [\s\S]*Caused by: Error: shelf is empty/,
    );
  });

  test("dead ends the retries at once, whether it is returned or thrown", async () => {
    const { mq, deadErrors } = open();
    const topic = unique();
    const subscription = await mq.subscribe({ topic, group }, ({ data }) => {
      if (data === "thrown") throw dead("no such SKU");
      return dead("no such customer");
    });
    await mq.publishAll(topic, [{ data: "thrown" }, { data: "returned" }]);
    await expect.poll(async () => (await deadErrors(topic)).sort()).toEqual(["no such SKU", "no such customer"]);
    expect(subscription.counts).toMatchObject({ dead: 2, failed: 0, succeeded: 0 });
  });

  test("retryIn replaces the group's backoff", async () => {
    const { mq } = open();
    const topic = unique();
    const subscription = await mq.subscribe({ topic, group, create: { retryDelayMs: HOUR } }, ({ attempt }) =>
      attempt === 1 ? retryIn(5) : undefined,
    );
    await mq.publish(topic, { data: 1 });
    await expect.poll(() => subscription.counts).toMatchObject({ failed: 1, succeeded: 1 });
  });

  test("forward publishes an exact copy that names its origin", async () => {
    const { mq, topic: target, received } = await collecting();
    const topic = unique();
    const subscription = await mq.subscribe({ topic, group }, () => forward(target, { routingKey: "manual" }));
    const message = { data: '{"n": 1.0}', contentType: "application/json", key: "SO-1", headers: { a: "b" } };
    const { id } = await mq.publish(topic, message);
    expect((await received(1))[0]).toMatchObject({
      text: '{"n": 1.0}',
      key: "SO-1",
      routingKey: "manual",
      headers: { a: "b", "glassmq-origin-id": id, "glassmq-origin-topic": topic, "glassmq-origin-group": group },
    });
    await expect.poll(() => subscription.counts).toMatchObject({ forwarded: 1, failed: 0 });
  });

  test("a forward that goes round in a loop ends as a dead letter", async () => {
    const { mq, deadErrors } = open();
    const topic = unique();
    const subscription = await mq.subscribe({ topic, group }, () => forward(topic));
    await mq.publish(topic, { data: 1 });
    await expect.poll(() => deadErrors(topic)).toEqual([expect.stringContaining("is there a loop?")]);
    expect(subscription.counts.forwarded).toBe(16);
  });

  test("a body that is not JSON or breaks the schema is dead without reaching the handler", async () => {
    const { mq, topic, received, deadErrors } = await collecting({
      schema: z.object({ quantity: z.number(), unit: z.string().default("piece") }),
    });
    await mq.publish(topic, { data: { quantity: "two" } });
    await mq.publish(topic, { data: "{oops", contentType: "application/json" });
    await mq.publish(topic, { data: { quantity: 2 } });
    await expect
      .poll(async () => (await deadErrors(topic)).sort())
      .toEqual([expect.stringMatching(/schema: quantity: /), expect.stringContaining("not JSON")]);
    expect((await received(1)).map(({ data }) => data)).toEqual([{ quantity: 2, unit: "piece" }]);
  });

  test("messages with one orderKey are handled in the order of their publish calls, through retries", async () => {
    const { mq } = open();
    const topic = unique();
    const handled: number[][] = [[], [], []];
    await mq.subscribe<number>({ topic, group, create: retryAtOnce }, async ({ data, attempt }) => {
      await setImmediate();
      if (data % 7 === 0 && attempt === 1) throw new Error("once");
      handled[data % 3]!.push(data);
    });
    await Promise.all(range(30).map((data) => mq.publish(topic, { data, orderKey: `k${data % 3}` })));
    await expect.poll(() => handled).toEqual(range(3).map((key) => range(30).filter((data) => data % 3 === key)));
  });

  test("as many handlers run at once as concurrency allows, and no more", async () => {
    const { mq } = open();
    const topic = unique();
    const full = latch();
    let running = 0;
    let most = 0;
    const subscription = await mq.subscribe({ topic, group, concurrency: 4 }, async () => {
      most = Math.max(most, ++running);
      if (running === 4) full.open();
      await full.opened;
      await setImmediate();
      running--;
    });
    await Promise.all(range(200).map((data) => mq.publish(topic, { data })));
    await eventually(() => subscription.counts.succeeded === 200);
    expect(most).toBe(4);
  });

  test("a handler that runs out of time has its signal aborted, and its attempt fails", async () => {
    const { mq, deadErrors } = open();
    const topic = unique();
    const aborted = latch();
    await mq.subscribe({ topic, group, timeoutMs: 20, create: { maxRetries: 0 } }, async (_, { signal }) => {
      await once(signal, "abort");
      aborted.open();
    });
    await mq.publish(topic, { data: 1 });
    await aborted.opened;
    await expect.poll(() => deadErrors(topic)).toEqual(["TimeoutError: The handler did not finish within 20 ms."]);
  });

  test("stop finishes what runs, and the rest goes to the next consumer with no attempt lost", async () => {
    const queue = open();
    const topic = unique();
    const [blocked, unblock] = [latch(), latch()];
    const finished: number[] = [];
    await queue.mq.publishAll(
      topic,
      range(40).map((data) => ({ data })),
    );
    const first = await queue.mq.subscribe<number>({ topic, group, concurrency: 1 }, async ({ data }) => {
      if (finished.length === 5) {
        blocked.open();
        await unblock.opened;
      }
      finished.push(data);
    });
    await blocked.opened;
    const stopped = first.stop();
    unblock.open();
    await stopped;
    expect(finished).toHaveLength(6);

    const rest = await (await collecting({}, queue, topic)).received(34);
    expect([...finished, ...rest.map(({ data }) => data)].sort((a, b) => a - b)).toEqual(range(40));
    expect(new Set(rest.map(({ attempt }) => attempt))).toEqual(new Set([1]));
  });

  test("what a handler publishes names its message as the parent, and carries its traceparent", async () => {
    const { mq, topic: next, received } = await collecting({ concurrency: 1 });
    const topic = unique();
    const headers = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "shop=1" };
    await mq.subscribe({ topic, group, concurrency: 1 }, async ({ data }) => {
      await setImmediate();
      await mq.publish(next, { data });
    });
    const handled = await mq.publishAll(topic, [{ data: 1, headers: { ...headers, private: "x" } }, { data: 2 }]);
    const [first, second] = handled.map(({ id }) => ({
      "glassmq-parent-id": id,
      "glassmq-parent-topic": topic,
      "glassmq-parent-group": group,
    }));
    await received(2);
    await mq.publish(next, { data: "outside" });
    expect((await received(3)).map((delivery) => delivery.headers)).toEqual([
      { ...headers, ...first },
      second,
      undefined,
    ]);
  });

  test("a handler that has long been synchronous still names the parent", async () => {
    const { mq, topic: next, received } = await collecting();
    const topic = unique();
    await mq.subscribe<number>({ topic, group }, ({ data }) => void (data === 149 && mq.publish(next, { data })));
    const handled = await mq.publishAll(
      topic,
      range(150).map((data) => ({ data })),
    );
    expect((await received(1))[0]!.headers).toMatchObject({ "glassmq-parent-id": handled[149]!.id });
  });

  test("release hands a delivery back with no attempt lost, and fractions of a millisecond are rounded", async () => {
    const { mq } = open();
    const topic = unique();
    const attempts: number[] = [];
    const verdicts = [release(), release(2.5), retryIn(0.5)];
    const { counts } = await mq.subscribe({ topic, group, create: { maxRetries: 1 } }, ({ attempt }) => {
      attempts.push(attempt);
      return verdicts.shift();
    });
    await mq.publish(topic, { data: 1, delayMs: 1.5 });
    await expect.poll(() => counts).toMatchObject({ released: 2, failed: 1, succeeded: 1 });
    expect(attempts).toEqual([1, 1, 1, 2]);
  });

  test("a paused group gets nothing, overflows to its dead-letter topic, and goes on when resumed", async () => {
    const queue = open();
    const parked = await collecting({}, queue);
    const create = { paused: true, maxLength: 2, deadLetter: { topic: parked.topic } };
    const { mq, topic, received } = await collecting({ create, concurrency: 1 }, queue);
    for (const data of range(3)) await mq.publish(topic, { data });
    expect(await parked.received(1)).toMatchObject([{ data: 0, headers: { "glassmq-reason": "overflow" } }]);
    await mq.putGroup(topic, group, { paused: false });
    expect((await received(2)).map(({ data }) => data)).toEqual([1, 2]);
  });

  test("lowering maxLength kills nothing until the next publish, and a duplicate gets the first answer's count", async () => {
    const queue = open();
    const parked = await collecting({}, queue);
    const { mq, topic, received } = await collecting(
      { create: { paused: true, deadLetter: { topic: parked.topic } } },
      queue,
    );
    for (const data of range(3)) await mq.publish(topic, { data, dedupKey: `${data}` });
    await mq.putGroup(topic, group, { maxLength: 1 });
    await mq.putGroup(topic, "later", { from: "earliest" });
    expect(await mq.publish(topic, { data: 0, dedupKey: "0" })).toMatchObject({ duplicate: true, groups: 1 });
    await mq.putGroup(topic, group, { paused: false });
    expect(await received(3)).toHaveLength(3);
  });

  test.each([
    [{ orderkey: "a" }, "invalid_request"],
    [{ delayMs: -1 }, "invalid_request"],
    [{ delayMs: 1, delayLevel: 1 }, "invalid_request"],
    [{ deliverAt: "2030-01-01 09:00" }, "invalid_request"],
    [{ deliverAt: "2999-01-01T00:00:00Z" }, "limit_exceeded"],
    [{ headers: { count: 1 } }, "invalid_request"],
    [{ key: "界".repeat(86) }, "invalid_request"],
    [{ data: Buffer.alloc(2 ** 20 + 1) }, "too_large"],
    [{ onlyGroups: ["absent"] }, "group_not_found"],
  ])("bad message %# is refused, and takes its whole publishAll with it", async (fields, code) => {
    const { mq } = open();
    const topic = unique();
    const good = { data: 1, dedupKey: "a" };
    await expect(mq.publishAll(topic, [good, { data: 2, ...fields } as any])).rejects.toMatchObject({ code });
    expect(await mq.publish(topic, good)).toMatchObject({ duplicate: false });
  });

  test("a broadcast reaches every instance, from the moment it joined", async () => {
    const { mq } = open();
    const topic = unique();
    const seen: unknown[][] = [[], []];
    await mq.publish(topic, { data: "before" });
    for (const own of seen) await mq.broadcast({ topic }, ({ data }) => own.push(data));
    await mq.publish(topic, { data: "after" });
    await expect.poll(() => seen).toEqual([["after"], ["after"]]);
  });

  test("a broadcast that has stopped keeps its results, and no publisher waiting", async () => {
    const { mq } = open();
    const topic = unique();
    await mq.subscribe({ topic, group }, () => {});
    const subscription = await mq.broadcast({ topic }, () => succeed("seen"));
    const { id } = await mq.publishAndWait(topic, { data: 0 });
    await subscription.stop();
    expect((await mq.waitFor(id)).results).toMatchObject({ [subscription.group]: "seen" });
    expect(await mq.publish(topic, { data: 1 })).toMatchObject({ groups: 1 });
    await mq.publishAndWait(topic, { data: 2 });
  });

  test("mistakes are refused with an error that names them", async () => {
    const { mq } = open();
    const topic = unique();
    const subscribe = (options: object) => mq.subscribe({ topic, group, ...options }, () => {});
    await expect(mq.publish(topic, { orderNo: 1 } as any)).rejects.toThrow("needs data");
    for (const data of [Promise.resolve(1), new Map([[1, 2]]), new Set([1]), new Blob(["x"])])
      await expect(mq.publish(topic, { data })).rejects.toThrow(`data is a ${data.constructor.name}`);
    await expect(mq.publish(undefined as any, { data: 1 })).rejects.toThrow("topic must be a name");
    await expect(mq.publish(topic, { data: 1, delayMs: Number.NaN })).rejects.toThrow("delayMs is NaN");
    await expect(mq.publish(topic, { data: 1, deliverAt: new Date("soon") })).rejects.toThrow("Invalid Date");
    await expect(subscribe({ create: false })).rejects.toMatchObject({ code: expect.stringMatching(/_not_found$/) });
    await expect(subscribe({ create: { maxRetrys: 1 } })).rejects.toThrow('Unknown field "create.maxRetrys"');
    await expect(subscribe({ leaseMs: 5 })).rejects.toThrow("leaseMs");
    await expect(mq.publish("two words", { data: 1 })).rejects.toMatchObject({ code: "invalid_request" });
    await expect(mq.cancel(unique(), "SO-1")).rejects.toMatchObject({ code: "topic_not_found" });
    await expect(subscribe({ concurrency: 0 })).rejects.toThrow("concurrency must be a whole number");
  });
});
