import { describe, expect, test } from "vitest";
import { retryDelayMs } from "../../contract/backoff.ts";
import { GROUP_DEFAULTS } from "../../contract/groups.ts";
import { readOutputs } from "../../db/queue/outputs.ts";
import { sql } from "../../db/sql.ts";
import { eventually, groupPath, TOKEN } from "../support/broker.ts";
import { bodies, only, sharedBroker, texts, waitingOn } from "./support.ts";

const mq = sharedBroker();
const deliveryOf = async (id: string) => (await mq.get(`/messages/${id}`)).deliveries[0];
const eventsOf = async (id: string) => (await deliveryOf(id)).history.map(({ event }: any) => event);

async function leased(settings: object = {}, message: object = {}) {
  const topic = await mq.topicWith(settings);
  const [id] = await mq.publish(topic, { data: "x", ...message });
  return { topic, id: id!, held: await mq.pull(topic, "g", { consumer: "c1" }) };
}

describe("acks", () => {
  test("a first success is told in three events, with no history rows", async () => {
    const { topic, id, held } = await leased();
    expect(await eventsOf(id)).toEqual(["published", "leased"]);
    expect(await mq.ack(held)).toEqual(["ok"]);
    expect(await eventsOf(id)).toEqual(["published", "leased", "succeeded"]);
    expect(await mq.broker.db.query(sql`SELECT 1 FROM history WHERE message_id = ${id}`)).toEqual([]);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 1 }));
  });

  test("the first outcome wins, and a repeat is ok until the next lease or manual action", async () => {
    const { topic, id, held } = await leased({ retryDelayMs: 0 });
    const { results } = await mq.post(`${groupPath(topic, "g")}/ack`, {
      acks: ["retry", "success"].map((outcome) => ({ receipt: held[0].receipt, outcome })),
    });
    expect(results).toEqual([{ status: "ok" }, { status: "ok" }]);
    expect(await mq.ack(held, "dead")).toEqual(["ok"]);
    const second = await mq.pull(topic, "g");
    expect(second[0].attempt).toBe(2);
    expect(await mq.ack(held)).toEqual(["stale"]);
    await mq.ack(second);
    await mq.post(`/messages/${id}/archive`);
    expect(await mq.ack(second)).toEqual(["stale"]);
  });

  test("a late ack does not finish another consumer's attempt", async () => {
    const { topic, held } = await leased({ retryDelayMs: 0 });
    await mq.advance(30_000);
    expect(await mq.ack(held)).toEqual(["stale"]);
    await mq.pull(topic, "g", { consumer: "c2" });
    expect(await mq.ack(held)).toEqual(["stale"]);
    expect(await mq.counts(topic, "g")).toEqual(only({ processing: 1 }));
  });

  test("a receipt is good in its own group only", async () => {
    const { topic, held } = await leased();
    await mq.putGroup(topic, "other", { from: "earliest" });
    await mq.pull(topic, "other");
    expect(await mq.ack([{ ...held[0], group: "other" }])).toEqual(["stale"]);
  });

  test("a release costs no attempt and keeps its place, or waits for its delay", async () => {
    const { topic, held } = await leased({ maxRetries: 0 });
    await mq.advance(10);
    await mq.publish(topic, { data: "y" });
    await mq.ack(held, "release");
    const again = await mq.pull(topic, "g", { max: 1 });
    expect(again).toMatchObject([{ data: "x", attempt: 1 }]);
    await mq.ack(again, "release", { delayMs: 10_000 });
    expect(await mq.counts(topic, "g")).toEqual(only({ scheduled: 1, pending: 1 }));
  });

  test("extending one delivery of a pull leaves the others to expire", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, ...texts(3));
    const held = await mq.pull(topic, "g");
    await mq.ack([held[0]]);
    const { results } = await mq.post(`${groupPath(topic, "g")}/extend`, {
      receipts: [held[0].receipt, held[1].receipt],
      leaseMs: 120_000,
    });
    expect(results).toMatchObject([{ status: "stale" }, { status: "ok" }]);
    await mq.advance(31_000);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 1, processing: 1, retrying: 1 }));
    expect(await mq.ack(held)).toEqual(["ok", "ok", "stale"]);
  });

  test.each([
    ["2 MB", "é".repeat(1_000_000), "é".repeat(8192)],
    ["NUL and half a surrogate pair", "a\0b\ud800", "a\0b\ufffd"],
  ])("an error text of %s is recorded, cut short", async (_, error, kept) => {
    const { id, held } = await leased();
    expect(await mq.ack(held, "retry", { error })).toEqual(["ok"]);
    expect((await deliveryOf(id)).history.at(-1).error).toBe(kept);
  });

  test("autoAck finishes a delivery as it is pulled", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, { data: "x" });
    expect(await mq.ack(await mq.pull(topic, "g", { autoAck: true }), "dead")).toEqual(["ok"]);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 1 }));
  });
});

describe("retries", () => {
  test("each backoff follows its formula", () => {
    const delays = (settings: object, random = 0.5) =>
      [1, 2, 3, 16, 5000].map((n) => retryDelayMs({ ...GROUP_DEFAULTS, ...settings }, n, random) / 1000);
    expect(delays({})).toEqual([10, 20, 40, 3600, 3600]);
    expect(delays({}, 0)).toEqual([8, 16, 32, 3600, 3600]);
    expect(delays({ retryDelayMs: 0 })).toEqual([0, 0, 0, 0, 0]);
    expect(delays({ backoff: "fixed" })).toEqual([10, 10, 10, 10, 10]);
    expect(delays({ backoff: "linear" })).toEqual([10, 20, 30, 160, 3600]);
    expect(delays({ backoff: "levels" }, 0)).toEqual([10, 30, 60, 7200, 7200]);
  });

  test("a message that kills its consumer every time dies after maxRetries", async () => {
    const { topic, id } = await leased({ maxRetries: 9, retryDelayMs: 0 }, { maxRetries: 1 });
    await mq.advance(30_000);
    expect(await mq.pull(topic, "g")).toMatchObject([{ attempt: 2 }]);
    await mq.advance(30_000);
    expect(await deliveryOf(id)).toMatchObject({ state: "dead", deadReason: "exhausted", attempts: 2 });
    expect(await eventsOf(id)).toEqual(["published", "leased", "lease_expired", "leased", "lease_expired", "dead"]);
  });

  test("others get what a consumer held when it stopped for good", async () => {
    const topic = await mq.topicWith({ leaseMs: 100, retryDelayMs: 0 });
    await mq.publish(topic, { data: "x" });
    await mq.pull(topic, "g", { consumer: "gone" });
    expect(await mq.pull(topic, "g", { consumer: "other", waitMs: 20_000 })).toMatchObject([{ data: "x", attempt: 2 }]);
  });

  test("jitter spreads the retries of 10,000 messages that fail together", async () => {
    const topic = await mq.topicWith({ retryDelayMs: 1_000_000 });
    for (let batch = 0; batch < 10; batch++) {
      await mq.publish(topic, ...texts(1000));
      await mq.ack(await mq.pull(topic, "g"), "retry");
    }
    const tenths = await mq.broker.db.query<{
      n: number;
    }>(sql`SELECT COUNT(*) AS n FROM detours d JOIN topic_groups g ON g.id = d.group_id
      WHERE g.topic_name = ${topic} GROUP BY (due_at - changed_at - 800000) DIV 40001`);
    expect(tenths).toHaveLength(10);
    for (const { n } of tenths) expect(n).toBeGreaterThan(800);
    await mq.delete(`${groupPath(topic, "g")}?force=true`);
  });

  test("history keeps the first 20 and the last 80 attempts", async () => {
    const { topic, id, held } = await leased({ maxRetries: 5000, retryDelayMs: 0 });
    await mq.ack(held, "retry");
    for (let attempt = 2; attempt <= 105; attempt++) await mq.ack(await mq.pull(topic, "g"), "retry");
    const kept = (await deliveryOf(id)).history
      .filter(({ event }: any) => event === "failed")
      .map(({ attempt }: any) => attempt);
    expect(kept).toEqual(
      texts(105)
        .map((_, index) => index + 1)
        .filter((attempt) => attempt <= 20 || attempt > 25),
    );
  });
});

describe("pulls", () => {
  test("16 consumers on two nodes never hold the same delivery", async () => {
    const topic = await mq.topicWith({ leaseMs: 600_000 });
    const nodes = [mq, await mq.addNode()];
    const seen: string[] = [];
    const total = 2000;
    const consume = async (index: number) => {
      const node = nodes[index % 2]!;
      while (seen.length < total) {
        const held = await node.pull(topic, "g", { max: 1 + index, waitMs: index % 4 ? 1000 : 0 });
        seen.push(...held.map(({ id }) => id));
        expect(await node.ack(held)).not.toContain("stale");
      }
    };
    const produce = async (index: number) => {
      for (let batch = 0; batch < 10; batch++)
        await nodes[index % 2]!.publish(topic, ...texts(50, index === 0 ? { ttlMs: 600_000 } : {}));
    };
    await Promise.all([...texts(16).map((_, index) => consume(index)), ...texts(4).map((_, index) => produce(index))]);
    expect([seen.length, new Set(seen).size]).toEqual([total, total]);
    expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: total }));
  });

  test("waiting pulls share what is published, in order, and the rest stays pending", async () => {
    const topic = await mq.topicWith();
    await mq.pull(topic, "g");
    const waiting = [];
    for (const options of [{ max: 9 }, { max: 9, autoAck: true }]) {
      waiting.push(mq.pull(topic, "g", { ...options, waitMs: 20_000 }));
      await eventually(() => waitingOn(mq.broker, topic) === waiting.length);
    }
    await mq.publish(topic, ...texts(30));
    const got = (await Promise.all(waiting)).flat();
    expect(await mq.counts(topic, "g")).toEqual(only({ processing: 9, succeeded: 9, pending: 12 }));
    expect(bodies([...got, ...(await mq.pull(topic, "g"))])).toEqual(bodies(texts(30)));
  });

  test("a long poll is woken by a publish through another node", async () => {
    const topic = await mq.topicWith();
    const other = await mq.addNode();
    await mq.pull(topic, "g");
    const waiting = mq.pull(topic, "g", { waitMs: 20_000 });
    await eventually(() => waitingOn(mq.broker, topic) === 1);
    await other.publish(topic, { data: "x" });
    expect(bodies(await waiting)).toEqual(["x"]);
  });

  test("a pull whose caller has hung up takes nothing", async () => {
    const topic = await mq.topicWith();
    const hangUp = new AbortController();
    const request = {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: '{"waitMs":20000}',
      signal: hangUp.signal,
    };
    const waiting = fetch(`${mq.url}/api/v1${groupPath(topic, "g")}/pull`, request).catch(() => {});
    await eventually(() => waitingOn(mq.broker, topic) === 1);
    hangUp.abort();
    await waiting;
    await eventually(() => waitingOn(mq.broker, topic) === 0);
    await mq.publish(topic, { data: "x" });
    expect(await mq.pull(topic, "g")).toMatchObject([{ attempt: 1 }]);
  });

  test("stopping a node answers its long polls", async () => {
    const topic = await mq.topicWith();
    const other = await mq.addNode();
    const waiting = other.pull(topic, "g", { waitMs: 30_000 });
    await eventually(() => waitingOn(other.broker, topic) === 1);
    await other.stop();
    expect(await waiting).toEqual([]);
  });
});

describe("flow control", () => {
  test("a pause holds on every node, and its end wakes a waiting pull", async () => {
    const topic = await mq.topicWith();
    const other = await mq.addNode();
    await other.pull(topic, "g");
    await mq.putGroup(topic, "g", { paused: true });
    await mq.publish(topic, { data: "x" });
    expect(await other.pull(topic, "g")).toEqual([]);
    const waiting = other.pull(topic, "g", { waitMs: 20_000 });
    await mq.putGroup(topic, "g", { paused: null });
    expect(bodies(await waiting)).toEqual(["x"]);
  });

  test("maxInFlight holds across nodes, and an ack makes room", async () => {
    const topic = await mq.topicWith({ maxInFlight: 5 });
    const other = await mq.addNode();
    await mq.publish(topic, ...texts(20));
    const held = (await Promise.all([mq, other, mq, other].map((node) => node.pull(topic, "g", { max: 3 })))).flat();
    expect(held).toHaveLength(5);
    const waiting = other.pull(topic, "g", { waitMs: 20_000 });
    await mq.ack(held.slice(0, 2));
    expect(await waiting).toHaveLength(2);
  });

  test("a rate allows one second's burst across nodes, then its pace", async () => {
    const topic = await mq.topicWith({ ratePerSecond: 20 });
    const nodes = [mq, await mq.addNode()];
    await mq.publish(topic, ...texts(30));
    const before = mq.broker.clock.now();
    const expiries: number[] = [];
    for (let turn = 0; expiries.length < 30; turn++) {
      for (const { leaseExpiresAt } of await nodes[turn % 2]!.pull(topic, "g", { waitMs: 20_000 }))
        expiries.push(Date.parse(leaseExpiresAt));
    }
    expect(expiries.filter((at) => at === expiries[0])).toHaveLength(20);
    expect(expiries.at(-1)! - 30_000 - before).toBeGreaterThanOrEqual(500);
  });
});

describe("what an ack may carry", () => {
  const post = (topic: string, verb: string, body: unknown) =>
    mq.request("POST", `${groupPath(topic, "g")}/${verb}`, body);
  const outputsOf = async (id: string) =>
    (await readOutputs(mq.broker.db, Number(id))).map(({ kind, json }) => `${kind} ${json}`);

  test("one bad ack does not sink the others, and a fraction of a millisecond is no fault", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, ...texts(3));
    const [a, b, c] = await mq.pull(topic, "g");
    const acks = [
      { receipt: a.receipt, outcome: "retry", delayMs: 60_000.5 },
      { receipt: b.receipt, outcome: "retry", delayMs: -1 },
      { receipt: c.receipt, outcome: "success", result: "x".repeat(70_000) },
    ];
    expect((await post(topic, "ack", { acks })).body.results).toEqual([
      { status: "ok" },
      { status: "invalid", detail: expect.stringContaining('"acks[1].delayMs"') },
      { status: "invalid", detail: expect.stringContaining("65536 bytes") },
    ]);
    expect((await post(topic, "ack", { acks: acks.slice(1) })).status).toBe(400);
    expect(await mq.counts(topic, "g")).toEqual(only({ retrying: 1, processing: 2 }));
  });

  test("results and progress are kept as they were sent, and go with their delivery", async () => {
    const topic = await mq.topicWith();
    const ids = await mq.publish(topic, ...texts(2));
    const receipts = (await mq.pull(topic, "g")).map(({ receipt }) => receipt);
    const both = async () => (await Promise.all(ids.map(outputsOf))).flat();
    await post(topic, "extend", { receipts, progress: { done: 0 } });
    expect(await both()).toEqual(['progress {"done":0}', 'progress {"done":0}']);
    await post(topic, "extend", { receipts, progress: [1, 2] });
    await post(topic, "extend", { receipts, progress: { [receipts[1]]: "half" } });
    expect(await both()).toEqual(["progress 1", 'progress "half"']);
    await post(
      topic,
      "ack",
      `{"acks": [{"receipt": "${receipts[0]}", "outcome": "success", "result": [19.90, 12345678901234567890]}]}`,
    );
    expect(await outputsOf(ids[0]!)).toContain("result [19.90, 12345678901234567890]");
    await mq.post(`/messages/${ids[0]}/delete`);
    expect(await outputsOf(ids[0]!)).toEqual([]);
  });
});
