import { describe, expect, test } from "vitest";
import { findTraits } from "../../broker/causes/traits/find-traits.ts";
import { lookRoutes } from "../../contract/routes/look.ts";
import { listAll, withToken } from "../insight/support.ts";
import { sharedBroker } from "../queue/support.ts";
import { groupPath } from "../support/broker.ts";
import { drain, publishMany } from "../support/traffic.ts";

function seeded(seed: number) {
  let state = seed * 7919 + 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

const sampleOf = (count: number, fails: (n: number) => boolean, dataOf: (failed: boolean, n: number) => unknown) =>
  Array.from({ length: count }, (_, n) => {
    const data = dataOf(fails(n), n);
    const body = typeof data === "string" ? data : JSON.stringify(data);
    return {
      id: n + 1,
      topicId: 1,
      publishedAt: n,
      key: `SO-${n}`,
      fields: null,
      size: 1,
      responseBytes: 1,
      failed: fails(n),
      body,
    };
  });

describe("traits", () => {
  const random = seeded(1);
  const upTo = (n: number) => Math.floor(random() * n);

  test.each<[string, object, (failed: boolean) => unknown]>([
    [
      "data.address.zip",
      { kind: "missing" },
      (failed) => ({ address: { city: "X", zip: failed ? undefined : `${upTo(9e4)}` } }),
    ],
    ["data.address", { kind: "missing" }, (failed) => ({ address: failed ? undefined : { city: "X", zip: "1" } })],
    ["data.address", { kind: "null" }, (failed) => ({ address: failed ? null : { city: "X", zip: "1" } })],
    ["data.items.sku", { kind: "missing" }, (failed) => ({ items: [{ sku: "A" }, failed ? {} : { sku: "B" }] })],
    ["data.coupon", { kind: "present" }, (failed) => (failed ? { coupon: { code: `${upTo(1e6)}` } } : {})],
    [
      "data.total",
      { kind: "type", type: "string", usualType: "number" },
      (failed) => ({ total: failed ? `${upTo(99)}` : upTo(99) }),
    ],
    [
      "data.items",
      { kind: "type", type: "object", usualType: "array" },
      (failed) => ({ items: failed ? { sku: "A" } : [{ sku: "A" }] }),
    ],
    ["data", { kind: "type", type: "string" }, (failed) => (failed ? `<html>${upTo(1e6)}` : { total: 1 })],
    [
      "data.currency",
      { kind: "value", value: "JPY" },
      (failed) => ({ currency: failed ? "JPY" : ["EUR", "USD"][upTo(2)] }),
    ],
    [
      "data.shop",
      { kind: "value", value: "9007199254740993" },
      (failed) => `{"shop": 900719925474099${failed ? 3 : 2}}`,
    ],
    [
      "data.total",
      { kind: "range", min: expect.closeTo(1000, -2), max: null },
      (failed) => ({ total: upTo(1000) + (failed ? 1000 : 0) }),
    ],
    ["data.total", { kind: "range", min: null, max: -1 }, (failed) => ({ total: failed ? -1 - upTo(20) : upTo(1000) })],
    [
      "data.name",
      { kind: "length", min: 33, max: null },
      (failed) => ({ name: `${upTo(1e9)}`.padEnd(upTo(20) + (failed ? 33 : 10), "x") }),
    ],
    ["data.items", { kind: "length", type: "array", max: 0 }, (failed) => ({ items: failed ? [] : [{ sku: "A" }] })],
  ])("name %s with %o, and nothing else", async (field, condition, dataOf) => {
    const traits = await findTraits(sampleOf(500, (n) => n % 10 === 0, dataOf));
    expect(traits).toMatchObject([{ field, condition, failed: 50, succeeded: 0, failedShare: 1, strong: true }]);
  });

  test("that only some failures have are given with both shares, the most telling first", async () => {
    const traits = await findTraits(
      sampleOf(
        1000,
        (n) => n % 10 === 0,
        (failed, n) => ({ gift: failed && n % 20 === 0, shop: failed || n % 10 === 1 ? "a" : "b" }),
      ),
    );
    expect(traits).toMatchObject([
      { field: "data.shop", failedShare: 1, succeededShare: 1 / 9, strong: true },
      { field: "data.gift", failedShare: 0.5, succeededShare: 0, strong: false },
    ]);
  });

  test("of an outage are none, though its messages share a range of numbers and times", async () => {
    const dataOf = (_: boolean, n: number) => ({
      order: 700 + n + upTo(5),
      at: new Date(2e12 + n * 20).toISOString().slice(0, 19),
    });
    expect(await findTraits(sampleOf(600, (n) => n >= 500, dataOf))).toEqual([]);
  });

  test("can be a number or a time that breaks its sequence", async () => {
    const dataOf = (failed: boolean, n: number) => ({
      order: failed ? 0 : n,
      at: new Date(failed ? 0 : 2e12 + n).toISOString(),
    });
    const traits = await findTraits(sampleOf(600, (n) => n % 30 === 0, dataOf));
    expect(traits.map(({ field, condition }) => [field, condition.kind])).toEqual([
      ["data.order", "value"],
      ["data.at", "value"],
    ]);
  });

  const SEEDS = process.env.GLASSMQ_TEST_LONG ? 200 : 6;
  test("are none in random data with 200 fields", { timeout: 300_000 }, async () => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const next = seeded(seed + 2);
      const makers = [
        () => next() < 0.5,
        () => Math.floor(next() * 5),
        () => next() * 1e4,
        () => "abcdefghijklmnop".slice(Math.floor(next() * 16)),
        () => (next() < 0.3 ? undefined : "x"),
        () => (next() < 0.05 ? null : next() < 0.1 ? "1" : 1),
        () => Array(Math.floor(next() * 4)).fill(1),
      ];
      const failures = new Set(Array.from({ length: [4, 20, 100][seed % 3]! }, () => Math.floor(next() * 600)));
      const dataOf = () =>
        Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`f${index}`, makers[index % 7]!()]));
      expect(await findTraits(sampleOf(600, (n) => failures.has(n), dataOf)), `seed ${seed}`).toEqual([]);
    }
  });
});

describe("a cause", () => {
  const mq = sharedBroker();
  const causePath = async (topic: string) =>
    `/topics/${topic}/errors/${(await mq.get(`/errors?topic=${topic}`)).errors[0].fingerprint}`;
  async function consume(topic: string, errorOf: (delivery: any) => string | false, pull = {}, outcome = "dead") {
    for (
      let pulled = await mq.pull(topic, "g", pull);
      pulled.length > 0;
      pulled = pulled.length < 1000 ? [] : await mq.pull(topic, "g", pull)
    ) {
      const acks = pulled.map((one) => ({
        receipt: one.receipt,
        ...(errorOf(one) ? { outcome, error: errorOf(one) } : { outcome: "success" }),
      }));
      await mq.post(`${groupPath(topic, "g")}/ack`, { acks });
    }
  }
  const order = (every: number) => (n: number) => ({
    data: { address: n % every ? { zip: "1" } : {} },
    headers: { tenant: n % every ? "a" : "b" },
  });
  const needsZip = ({ data }: any) => !data.includes("zip") && "no zip";

  test("tells what its messages share, and nothing of their bodies to one who is denied them", async () => {
    const topic = await mq.topicWith();
    const ids = await publishMany(mq, topic, 1000, order(10));
    await consume(topic, needsZip);
    const path = `${await causePath(topic)}/traits`;
    expect(lookRoutes.getErrorTraits.response.parse(await mq.get(path))).toMatchObject({
      group: "g",
      failed: 100,
      succeeded: 900,
      traits: [
        { field: "data.address.zip", condition: { kind: "missing" }, messageIds: [ids[970], ids[980], ids[990]] },
        { field: "headers.tenant", condition: { kind: "value", value: "b" } },
      ],
    });
    const denied = await withToken(mq, { seesBodies: false });
    expect((await denied.get(path)).traits).toMatchObject([{ field: "headers.tenant" }]);
    expect((await mq.request("GET", `/topics/${topic}/errors/0123/traits`)).status).toBe(404);
  });

  test("is compared with a bounded sample, also when its dead letters were forwarded", async () => {
    const topic = await mq.topicWith({ deadLetter: { topic: await mq.topicWith() } });
    await publishMany(mq, topic, 2000, order(100));
    await consume(topic, needsZip);
    const { failed, succeeded, traits } = await mq.get(`${await causePath(topic)}/traits`);
    expect([failed, traits[0].field]).toEqual([20, "data.address.zip"]);
    expect(succeeded).toBeGreaterThan(900);
    expect(succeeded).toBeLessThanOrEqual(1000);
  });

  test("blames the consumer that failed, though another succeeded with the retries", async () => {
    const topic = await mq.topicWith({ retryDelayMs: 0 });
    await publishMany(mq, topic, 100);
    await consume(topic, () => "disk full", { consumer: "sick", max: 40 }, "retry");
    await consume(topic, () => false, { consumer: "well" });
    expect((await mq.get(`${await causePath(topic)}/traits`)).traits).toMatchObject([
      { field: "consumer", condition: { value: "sick" }, failed: 40, succeeded: 0 },
    ]);
  });

  test("lists its commonest exact texts, and a redrive can take one of them", async () => {
    const topic = await mq.topicWith();
    await publishMany(mq, topic, 9);
    await consume(topic, ({ data }) => `库存 shard ${Number(data.slice(1)) % 3 ? 7 : 8} is down`);
    const { texts, ...counts } = await mq.get(`${await causePath(topic)}/texts?state=dead`);
    expect(texts).toMatchObject([
      { text: "库存 shard 7 is down", count: 6 },
      { text: "库存 shard 8 is down", count: 3 },
    ]);
    expect(counts).toEqual({ distinct: 2, counted: 9, complete: true });
    expect(await listAll(mq, { topic, errorDigest: texts[0].digest })).toHaveLength(6);
    await mq.post("/operations", { action: "redrive", filter: { topic, errorDigest: texts[1].digest }, start: true });
    await expect.poll(async () => (await mq.counts(topic, "g")).pending).toBe(3);
    expect((await drain(mq, topic, "g")).map(({ data }) => data)).toEqual(["m0", "m3", "m6"]);
  });
});
