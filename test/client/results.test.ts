import { afterAll, describe, expect, test } from "vitest";
import { dead, succeed } from "../../client/index.ts";
import { tokenWith } from "../access/support.ts";
import { testBroker, unique } from "../support/broker.ts";
import { bothQueues, group } from "./queues.ts";
import { latch, range, testClient, testProxy } from "./support.ts";

const broker = await testBroker();
afterAll(broker.stop);

describe.each(bothQueues(broker))("$name", ({ open }) => {
  test("publishAndWait sees the handler's progress, and resolves to each group's result, through a retry", async () => {
    const { mq } = open();
    const topic = unique();
    const seen = latch();
    await mq.subscribe({ topic, group: "audit" }, () => "a plain return value is not stored");
    await mq.subscribe<number>(
      { topic, group, create: { retryDelayMs: 0 } },
      async ({ data, attempt }, { progress }) => {
        if (attempt === 1) throw new Error("once");
        for (const percent of [10, 20, 50]) progress({ percent });
        await seen.opened;
        return succeed({ double: data * 2 });
      },
    );
    const onProgress = (value: any, from: string) => value.percent === 50 && from === group && seen.open();
    expect(await mq.publishAndWait(topic, { data: 21 }, { onProgress })).toEqual({
      id: expect.any(String),
      result: { double: 42 },
      results: { audit: undefined, [group]: { double: 42 } },
    });
  });

  test("it rejects with the reason when the message dies, is cancelled, or takes too long", async () => {
    const { mq } = open();
    const topic = unique();
    await mq.subscribe({ topic, group }, ({ data }) =>
      data === "large" ? succeed("x".repeat(70_000)) : dead("no such SKU"),
    );
    const failure = (data: string) => mq.publishAndWait(topic, { data }).catch((error) => error);
    expect(await failure("bad")).toMatchObject({ code: "dead", message: expect.stringContaining("no such SKU") });
    expect((await failure("large")).message).toContain("over the limit of 65536");

    const late = await mq
      .publishAndWait(topic, { data: 1, key: "a", delayMs: 3_600_000 }, { timeoutMs: 20 })
      .catch((error) => error);
    expect(late).toMatchObject({ code: "timeout", message: expect.stringContaining("scheduled") });
    const waiting = mq.waitFor(late.messageId).catch((error) => error);
    await mq.cancel(topic, "a");
    expect(await waiting).toMatchObject({ code: "cancelled" });
  });

  test("it rejects when one delivery dies, though another group has not finished", async () => {
    const { mq } = open();
    const topic = unique();
    await mq.putGroup(topic, "absent");
    await mq.subscribe({ topic, group }, () => dead("no such SKU"));
    const error = await mq.publishAndWait(topic, { data: 1 }, { timeoutMs: 3000 }).catch((error) => error);
    expect(error).toMatchObject({ code: "dead", message: expect.stringContaining("no such SKU") });
  });

  test("it can wait for one group alone, and a signal or close ends the wait", async () => {
    const { mq } = open();
    const topic = unique();
    await mq.putGroup(topic, "absent");
    await mq.subscribe({ topic, group }, () => succeed(false));
    const { id, result } = await mq.publishAndWait(topic, { data: 1 }, { group });
    expect(result).toBe(false);

    const controller = new AbortController();
    const waits = [{ signal: controller.signal }, {}].map((options) => mq.waitFor(id, options).catch((error) => error));
    controller.abort("enough");
    expect(await waits[0]).toBe("enough");
    await mq.close();
    expect(await waits[1]).toMatchObject({ code: "closed", messageId: id });
  });
});

test("a token that may only publish awaits its own results, before the topic has a group too", async () => {
  const topic = unique();
  const publisher = testClient(broker.url, { token: (await tokenWith(broker, ["publish"])).token });
  const { id } = await publisher.publish(topic, { data: 1 });
  const waiting = publisher.waitFor(id);
  await testClient(broker.url).subscribe({ topic, group }, () => succeed("done"));
  expect((await waiting).result).toBe("done");
  const [other] = await broker.publish(topic, { data: 2 });
  await expect(publisher.waitFor(other!)).rejects.toMatchObject({ code: "forbidden" });
});

test("frequent progress takes few requests, and a broker that refuses it costs the handler nothing", async () => {
  const topic = unique();
  const refused = latch();
  const proxy = await testProxy(broker.url, ({ body }) => {
    if (!body.progress) return "pass";
    refused.open();
    return "refuse";
  });
  await testClient(proxy.url).subscribe({ topic, group }, (_, { progress }) => {
    for (const step of range(1000)) progress(step);
    return refused.opened;
  });
  await testClient(broker.url).publishAndWait(topic, { data: 1 });
  expect(proxy.to("/extend").length).toBeLessThanOrEqual(2);
});

test.each(["hang", "lose-request"] as const)(
  "a wait ends by its time or its signal when requests %s",
  async (fault) => {
    const mq = testClient((await testProxy(broker.url, () => fault)).url, {
      requestTimeoutMs: 600_000,
      retryForMs: 600_000,
    });
    const ended = await Promise.allSettled([
      mq.publishAndWait(unique(), { data: 1 }, { timeoutMs: 50 }),
      mq.publishAndWait(unique(), { data: 1 }, { signal: AbortSignal.timeout(50) }),
      mq.waitFor("7", { timeoutMs: 50 }),
    ]);
    expect(ended).toMatchObject([
      { reason: { code: "timeout", messageId: undefined } },
      { reason: { name: "TimeoutError" } },
      { reason: { code: "timeout", messageId: "7" } },
    ]);
  },
);

test("closing during the publish of a wait stores the message, and names it", async () => {
  const mq = testClient(broker.url);
  const [ended] = await Promise.allSettled([mq.publishAndWait(unique(), { data: 1 }), mq.close()]);
  expect(ended).toMatchObject({ reason: { code: "closed", messageId: expect.any(String) } });
});
