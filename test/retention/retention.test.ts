import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { DELETED_GROUP_KEPT_MS } from "../../broker/engine/catalog/cache.ts";
import { SweepPlanner } from "../../broker/retention/plan.ts";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import { sql, trusted } from "../../db/sql.ts";
import { groupPath, type TestBroker, testBroker, topicPath, unique } from "../support/broker.ts";
import { watchQueries } from "../support/queries.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { drain, publishMany } from "../support/traffic.ts";

let api: TestBroker;
let other: Awaited<ReturnType<TestBroker["addNode"]>>;

beforeAll(async () => {
  api = await testBroker({ manualUpkeep: true, clock: new StoppedClock() });
  other = await api.addNode();
});
afterAll(() => api.stop());

async function sweepAfter(ms: number) {
  api.broker.clock.advance(ms);
  await Promise.all([api, other].map((node) => node.broker.upkeep.run("retention")));
}

async function newTopic(settings: object = {}, groups = ["g"]) {
  const topic = unique();
  await api.put(topicPath(topic), settings);
  for (const group of groups) await api.putGroup(topic, group, { retryDelayMs: 0, leaseMs: 12 * HOUR_MS });
  return topic;
}

async function count(from: ReturnType<typeof sql>) {
  return (await api.broker.db.query<{ n: number }>(sql`SELECT COUNT(*) AS n FROM ${from}`))[0]!.n;
}

const archived = (topic: string) => count(sql`deliveries WHERE topic = ${topic} AND archived`);
const stored = (ids: string[]) => count(sql`messages WHERE id IN (${ids.map(Number)})`);

describe("the archive", () => {
  test("successes and cancellations are archived on time, dead and unfinished ones never", async () => {
    const topic = await newTopic({ archiveAfterMs: HOUR_MS });
    const ids = await publishMany(api, topic, 5);
    const [plain, failing, dying] = await api.pull(topic, "g", { max: 3 });
    await api.post(`/messages/${ids[3]}/cancel`);
    await api.ack([plain]);
    await api.ack([dying], "dead");
    await api.ack([failing], "retry", { error: "once" });
    await api.ack((await api.pull(topic, "g")).filter(({ id }) => id === ids[1]));
    await sweepAfter(HOUR_MS - 1);
    expect(await archived(topic)).toBe(0);
    await sweepAfter(1);
    expect(await archived(topic)).toBe(3);
    await sweepAfter(400 * DAY_MS);
    await sweepAfter(400 * DAY_MS);
    expect(await api.counts(topic, "g")).toMatchObject({ succeeded: 0, cancelled: 0, dead: 1, processing: 1 });
    expect([await stored(ids), await stored([ids[2]!, ids[4]!])]).toEqual([2, 2]);
  });

  test("an archived success is found by id and key with its history, and a restored one gets its time afresh", async () => {
    const topic = await newTopic({ archiveAfterMs: HOUR_MS });
    const key = unique("order");
    const [id] = await api.publish(topic, { data: "paid", key });
    await api.ack(await api.pull(topic, "g", { consumer: "worker-1" }));
    const [before] = (await api.get(`/messages/${id}`)).deliveries;
    await sweepAfter(HOUR_MS);
    const [found] = (await api.get(`/messages/${id}`)).deliveries;
    expect(found).toMatchObject({ state: "succeeded", archived: true, attempts: 1 });
    expect(found.history).toEqual([...before.history, expect.objectContaining({ event: "archived" })]);
    expect((await api.get(`/messages?key=${key}`)).messages).toMatchObject([{ id }]);

    await api.post(`/messages/${id}/restore`);
    await sweepAfter(HOUR_MS - 1);
    expect(await api.counts(topic, "g")).toMatchObject({ succeeded: 1 });
    await sweepAfter(1);
    expect(await archived(topic)).toBe(1);
  });

  test("old ids that finished late block nothing, are not read again before their time, and then go too", async () => {
    const topic = await newTopic({ archiveAfterMs: HOUR_MS });
    await publishMany(api, topic, 2300);
    const late = [await api.pull(topic, "g"), await api.pull(topic, "g", { max: 100 })];
    const latest = await api.pull(topic, "g", { max: 1 });
    await drain(api, topic, "g");
    api.broker.clock.advance(HOUR_MS / 2);
    for (const pulled of late) await api.ack(pulled);
    await sweepAfter(HOUR_MS / 2);
    expect(await archived(topic)).toBe(1199);

    await api.ack(latest);
    api.broker.clock.advance(HOUR_MS / 2 - 1);
    // It reads the group once more, and then knows that nothing is due.
    const planner = new SweepPlanner(api.broker);
    for (const sweep of (await planner.plan(0)).sweeps.values()) while (await sweep());
    expect([...(await planner.plan(0)).sweeps.keys()]).toEqual([]);
    await sweepAfter(1);
    expect(await archived(topic)).toBe(2299);
    await sweepAfter(HOUR_MS / 2);
    expect([await archived(topic), (await api.counts(topic, "g")).succeeded]).toEqual([2300, 0]);
  });

  test("a shortened setting takes effect, and a sweep planned under an older one removes nothing", async () => {
    const topic = await newTopic();
    const ids = await publishMany(api, topic, 2);
    await drain(api, topic, "g");
    await sweepAfter(HOUR_MS);
    await api.put(topicPath(topic), { archiveAfterMs: 0, deleteAfterMs: 1000 });
    await sweepAfter(0);
    expect(await archived(topic)).toBe(2);

    api.broker.clock.advance(1000);
    const planned = (await new SweepPlanner(api.broker).plan(0)).sweeps;
    expect(planned.size).toBeGreaterThan(0);
    await other.put(topicPath(topic), { deleteAfterMs: null });
    for (const sweep of planned.values()) await sweep();
    expect(await stored(ids)).toBe(2);
  });

  test("archiving beside acks that land in the same range loses none", async () => {
    const topic = await newTopic({ archiveAfterMs: 0 });
    await publishMany(api, topic, 600);
    const pulled = await api.pull(topic, "g");
    let acking = true;
    const acks = (async () => {
      for (let rest = 0; rest < 30; rest++) await other.ack(pulled.filter((_, index) => index % 30 === rest));
      acking = false;
    })();
    while (acking) await sweepAfter(0);
    await acks;
    await sweepAfter(1000);
    expect([await archived(topic), (await api.counts(topic, "g")).succeeded]).toEqual([600, 0]);
  });
});

describe("deletion", () => {
  test("a message goes with its last delivery, and takes its key and history along", async () => {
    const topic = await newTopic({ archiveAfterMs: 0, deleteAfterMs: DAY_MS }, ["early", "late"]);
    const ids = await publishMany(api, topic, 1200, (index) => ({ key: `k${index}` }));
    await api.ack(await api.pull(topic, "early", { max: 5 }), "retry", { error: "once" });
    await drain(api, topic, "early");
    await sweepAfter(0);
    await sweepAfter(DAY_MS - 1);
    expect(await archived(topic)).toBe(1200);
    await sweepAfter(1);
    expect([await archived(topic), await stored(ids)]).toEqual([0, 1200]);

    expect(await drain(api, topic, "late")).toHaveLength(1200);
    await sweepAfter(0);
    await sweepAfter(DAY_MS);
    const traces = (table: string) => count(sql`${trusted(table)} WHERE message_id IN (${ids.map(Number)})`);
    expect([await stored(ids), await traces("message_keys"), await traces("history")]).toEqual([0, 0, 0]);
  });

  test("a message that matched no group goes after deleteAfterMs", async () => {
    const topic = await newTopic({ deleteAfterMs: DAY_MS }, []);
    await api.putGroup(topic, "g", { filter: { routingKeys: ["wanted"] } });
    const ids = await api.publish(topic, { data: "nobody's", key: "k" }, { data: "kept", routingKey: "wanted" });
    await sweepAfter(DAY_MS - 1);
    expect(await stored(ids)).toBe(2);
    await sweepAfter(1);
    expect([await stored(ids), await count(sql`unrouted WHERE message_id = ${Number(ids[0])}`)]).toEqual([1, 0]);
  });

  test("a topic that awaits its first group keeps everything, also while that group catches up", async () => {
    const topic = await newTopic({ deleteAfterMs: 1000 }, []);
    const ids = await publishMany(api, topic, 3500);
    await sweepAfter(DAY_MS);
    await api.putGroup(topic, "g");
    await sweepAfter(1);
    await api.broker.upkeep.run();
    await sweepAfter(1);
    expect([await stored(ids), (await api.counts(topic, "g")).pending]).toEqual([3500, 3500]);
  });

  test("dedup keys go after the topic's window, and idempotency keys after a day", async () => {
    const topic = await newTopic({ dedupWindowMs: 2 * DAY_MS });
    await api.post(`${topicPath(topic)}/messages`, { data: "a", dedupKey: "订单 1 " }, { "idempotency-key": "once" });
    const keys = () => count(sql`publish_keys k JOIN topics t ON t.id = k.topic_id WHERE t.name = ${topic}`);
    const left: number[] = [];
    for (const ms of [DAY_MS - 1, 1, DAY_MS - 1, 1]) left.push(await sweepAfter(ms).then(keys));
    expect(left).toEqual([2, 1, 1, 0]);
  });
});

describe("streams", () => {
  const partition = async (topic: string) => (await api.get(`${topicPath(topic)}/partitions`)).partitions[0];

  test("age drops the oldest offsets, but not their deliveries", async () => {
    const topic = await newTopic({ stream: { partitions: 1, maxAgeMs: HOUR_MS } });
    await publishMany(api, topic, 1100);
    api.broker.clock.advance(1);
    await api.publish(topic, { data: "newer" });
    await sweepAfter(HOUR_MS - 1);
    expect(await partition(topic)).toMatchObject({ firstOffset: "1100", nextOffset: "1101", bytes: 5 });
    const removed = await api.request("GET", `${topicPath(topic)}/partitions/0/messages?from=0`);
    expect([removed.status, removed.body.detail]).toEqual([409, expect.stringContaining("1100")]);
    await sweepAfter(1);
    expect(await partition(topic)).toMatchObject({ firstOffset: "1101", bytes: 0 });
    expect(await drain(api, topic, "g")).toHaveLength(1101);
  });

  test("size drops no more than it must, with the messages that have no delivery, and never the newest", async () => {
    const topic = await newTopic({ stream: { partitions: 1, maxBytes: 35 } }, []);
    const ids = await publishMany(api, topic, 10, () => ({ data: "0123456789" }));
    await sweepAfter(0);
    expect([await partition(topic), await stored(ids)]).toMatchObject([{ firstOffset: "7", bytes: 30 }, 3]);
    await api.publish(topic, { data: "x".repeat(100) });
    await sweepAfter(0);
    expect(await partition(topic)).toMatchObject({ firstOffset: "10", nextOffset: "11", bytes: 100 });
  });
});

describe("purging", () => {
  const GROUP_TABLES = [
    "fresh",
    "fresh_runs",
    "succeeded_runs",
    "prioritized",
    "subqueues",
    "outputs",
    "leases",
    "succeeded",
    "detours",
    "archive",
    "history",
    "order_keys",
    "group_gates",
    "group_counts",
    "ledger",
    "consumers",
  ];
  const TOPIC_TABLES = [
    "topic_groups",
    "messages",
    "message_keys",
    "topic_revisions",
    "unrouted",
    "outlived",
    "publish_keys",
    "stream_partitions",
    "stream_entries",
    "stream_readers",
  ];

  async function busyTopic(settings: object) {
    const topic = await newTopic(settings, ["g", "h"]);
    const ids = await publishMany(api, topic, 1100, (index) => ({
      key: `k${index}`,
      dedupKey: `d${index}`,
      orderKey: index > 1090 ? "line" : null,
      fairKey: index > 1080 ? "tenant" : null,
    }));
    const pulled = await api.pull(topic, "g", { max: 16, consumer: "worker-1" });
    await api.ack(pulled.slice(0, 2), "success", { result: 1 });
    await api.ack(pulled.slice(2, 4), "dead", { error: "boom" });
    await api.post(`/messages/${ids[0]}/archive`, { group: "g" });
    const rows = await api.broker.db.query<{ id: number; topicId: number }>(
      sql`SELECT id, topic_id AS topicId FROM topic_groups WHERE topic_name = ${topic} ORDER BY name`,
    );
    return { topic, ids, groupIds: rows.map(({ id }) => id), topicId: rows[0]!.topicId };
  }

  async function tablesWithRows(tables: string[], owned: ReturnType<typeof sql>) {
    const counts = await Promise.all(tables.map((table) => count(sql`${trusted(table)} WHERE ${owned}`)));
    return tables.filter((_, index) => counts[index]! > 0);
  }

  /** The ledger is folded between sweeps, and a topic waits for its groups. */
  async function purge() {
    api.broker.clock.advance(DELETED_GROUP_KEPT_MS);
    for (let round = 0; round < 3; round++) await api.broker.upkeep.run();
  }

  test("a deleted group leaves nothing, and touches neither other groups nor a new one of its name", async () => {
    const { topic, ids, groupIds } = await busyTopic({});
    await api.delete(`${groupPath(topic, "g")}?force=true`);
    await api.putGroup(topic, "g");
    await api.publish(topic, { data: "for the new one" });
    await purge();
    expect(await tablesWithRows(GROUP_TABLES, sql`group_id = ${groupIds[0]}`)).toEqual([]);
    expect(await count(sql`topic_groups WHERE id = ${groupIds[0]}`)).toBe(0);
    expect(await count(sql`messages WHERE id IN (${ids.map(Number)}) AND refs = 1`)).toBe(1100);
    expect([(await api.pull(topic, "g")).length, (await api.counts(topic, "h")).pending]).toEqual([1, 1101]);
  });

  test("a purge that has begun waits for a new group to catch up, and then goes on", async () => {
    const topic = await newTopic();
    const ids = await publishMany(api, topic, 3);
    await api.delete(`${groupPath(topic, "g")}?force=true`);
    const { sweeps } = await new SweepPlanner(api.broker).plan(0);
    // The new group's catch-up is left to upkeep, as a long one is.
    const transact = vi.spyOn(api.broker.engine, "transact").mockResolvedValue("done");
    await api.putGroup(topic, "new", { from: "earliest" }).finally(() => transact.mockRestore());
    for (const sweep of sweeps.values()) await sweep();
    await api.broker.upkeep.run("backfill");
    expect(await api.counts(topic, "new")).toMatchObject({ pending: 3 });

    for (const sweep of sweeps.values()) await sweep();
    expect(await count(sql`messages WHERE id IN (${ids.map(Number)}) AND refs = 1`)).toBe(3);
  });

  test("a deleted topic leaves nothing", async () => {
    const { topic, groupIds, topicId } = await busyTopic({ stream: { partitions: 2 } });
    await api.put(`${topicPath(topic)}/partitions/0/readers/audit`, { offset: "0" });
    await api.delete(`${topicPath(topic)}?force=true`);
    await purge();
    expect(await tablesWithRows(GROUP_TABLES, sql`group_id IN (${groupIds})`)).toEqual([]);
    expect(await tablesWithRows(TOPIC_TABLES, sql`topic_id = ${topicId}`)).toEqual([]);
    expect(await count(sql`topics WHERE id = ${topicId}`)).toBe(0);
  });
});

test("with nothing due, a round costs a few statements however many groups hold deliveries", async () => {
  const groups = Array.from({ length: 12 }, (_, index) => `g${index}`);
  const topic = await newTopic({}, groups);
  await api.publish(topic, { data: "recent" });
  for (const group of groups) await api.pull(topic, group, { autoAck: true });
  await sweepAfter(HOUR_MS);
  const queries = watchQueries();
  await api.broker.upkeep.run("retention");
  expect(queries()).toHaveLength(4);
});
