import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { START_TOKEN_ACTOR } from "../../broker/access/authenticate.ts";
import { readReceipt } from "../../broker/engine/deliveries/receipt.ts";
import { LIMITS } from "../../contract/limits.ts";
import { sql } from "../../db/sql.ts";
import { eventually, groupPath, topicPath, unique } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";
import { bodies, only, sharedBroker, texts } from "./support.ts";

const mq = sharedBroker({ poolSize: 16 });

const idsOf = async (topic: string) =>
  (
    await mq.broker.db.query<{ topicId: number; groupId: number }>(
      sql`SELECT topic_id AS topicId, id AS groupId FROM topic_groups WHERE topic_name = ${topic} ORDER BY id`,
    )
  )[0]!;

/** Whatever waited for a lock would not finish before the server ends that wait, which it does after 3 s. */
const withoutWaitingForLocks = (work: Promise<unknown>) =>
  expect(Promise.race([work.then(() => "done"), sleep(2800, "waited", { ref: false })])).resolves.toBe("done");

// Through the engine, so that calls which are made together share a transaction.
const publish = (topic: string, fields: object = {}) =>
  mq.broker.engine.publisher.publish(START_TOKEN_ACTOR, topic, [{ data: "x", ...fields }]);
const ack = (topic: string, { receipt }: any, outcome: "success" | "dead" = "success") =>
  mq.broker.engine.puller.answer(START_TOKEN_ACTOR, { topic, group: "g" }, [
    { ...readReceipt(receipt), outcome, pauseMs: outcome === "dead" ? 1 : null },
  ]);

describe("a lock on one topic's rows holds up no other topic", () => {
  test.each([
    ["topics", "id", "topicId"],
    ["topic_revisions", "topic_id", "topicId"],
    ["stream_partitions", "topic_id", "topicId"],
    ["topic_groups", "id", "groupId"],
    ["group_gates", "group_id", "groupId"],
    ["leases", "group_id", "groupId"],
    ["order_keys", "group_id", "groupId"],
    ["subqueues", "group_id", "groupId"],
    ["detours", "group_id", "groupId"],
  ] as const)("%s", async (table, column, id) => {
    const locked = unique();
    await mq.put(topicPath(locked), { stream: {} });
    await mq.putGroup(locked, "g", {
      maxInFlight: 100,
      breaker: {},
      deadLetter: { topic: locked },
      expiresAfterMs: 60_000,
    });
    await mq.publish(locked, ...texts(3, { orderKey: "k" }), ...texts(3, { fairKey: "f" }));
    const held = await mq.pull(locked, "g", { max: 2 });
    await mq.publish(locked, { data: "expires", orderKey: "k", ttlMs: 150 });
    const other = await mq.topicWith({ retryDelayMs: 0 });
    await mq.publish(other, { data: "x" });
    const [otherHeld] = await mq.pull(other, "g");

    const dba = await otherSession(mq.databaseUrl);
    expect(
      await dba.query(`SELECT 1 FROM ${table} WHERE ${column} = ? FOR UPDATE`, (await idsOf(locked))[id]),
    ).not.toEqual([]);
    const stuck = Promise.allSettled([
      ...texts(20).map(() => publish(locked, { orderKey: "k", fairKey: "f" })),
      publish(locked, { fairKey: "f" }),
      ...held.map((delivery) => ack(locked, delivery, "dead")),
      ...texts(20).map(() => mq.request("PUT", groupPath(locked, unique()), {})),
      mq.pull(locked, "g"),
    ]);
    await withoutWaitingForLocks(
      (async () => {
        await Promise.all([publish(other, { delayMs: 200, priority: 1 }), ack(other, otherHeld)]);
        // Only the timers can make this one pending, and then take its lease away.
        await mq.pull(other, "g", { waitMs: 20_000, leaseMs: 100 });
        expect(await mq.ack(await mq.pull(other, "g", { waitMs: 20_000 }))).toEqual(["ok"]);
      })(),
    );
    await dba.rollback();
    await stuck;
    expect(await mq.counts(other, "g")).toEqual(only({ succeeded: 2 }));
    await mq.delete(`${topicPath(locked)}?force=true`);
  });
});

test("cancels on a locked topic, and dead letters on their way to it, hold up no other topic", async () => {
  const [locked, other] = [await mq.topicWith(), await mq.topicWith()];
  const held: [string, unknown][] = [];
  for (const _ of texts(20)) {
    const topic = await mq.topicWith({ deadLetter: { topic: locked } });
    await publish(topic);
    held.push([topic, (await mq.pull(topic, "g"))[0]]);
  }
  const dba = await otherSession(mq.databaseUrl);
  await dba.query("UPDATE topics SET had_group = had_group WHERE id = ?", (await idsOf(locked)).topicId);
  const cancels = Promise.all(texts(30).map(() => mq.request("POST", `${topicPath(locked)}/cancel`, { key: "k" })));
  const acks = Promise.allSettled(held.map(([topic, delivery]) => ack(topic, delivery, "dead")));
  await withoutWaitingForLocks(Promise.all([cancels, acks]).then(() => publish(other)));
  expect(new Set((await cancels).map(({ body }) => body.reason))).toEqual(new Set(["topic_locked"]));
  expect(await acks).toMatchObject(held.map(() => ({ reason: { extensions: { reason: "topic_locked" } } })));
  await dba.rollback();
  for (const [topic, delivery] of held) await eventually(() => ack(topic, delivery, "dead"));
  expect(await mq.counts(locked, "g")).toEqual(only({ pending: 20 }));
});

test("a dead letter waits out a short lock on its target", async () => {
  const target = await mq.topicWith();
  const topic = await mq.topicWith({ deadLetter: { topic: target } });
  await publish(topic);
  const [held] = await mq.pull(topic, "g");
  const dba = await otherSession(mq.databaseUrl);
  await dba.query("UPDATE topics SET had_group = had_group WHERE id = ?", (await idsOf(target)).topicId);
  const acked = ack(topic, held, "dead");
  await sleep(100);
  await dba.rollback();
  expect(await acked).toEqual([{ status: "ok" }]);
  expect(await mq.counts(target, "g")).toEqual(only({ pending: 1 }));
});

test.each(["group_counts", "consumers"])("a locked row of %s hides no other group's figures", async (table) => {
  const topics = [await mq.topicWith(), await mq.topicWith()] as const;
  const work = async (consumer: string) => {
    for (const topic of topics) await publish(topic).then(() => mq.pull(topic, "g", { consumer, autoAck: true }));
  };
  await work("first");
  await mq.advance(5000, "ledger", "consumers");
  const dba = await otherSession(mq.databaseUrl);
  expect(
    await dba.query(`SELECT 1 FROM ${table} WHERE group_id = ? FOR UPDATE`, (await idsOf(topics[0])).groupId),
  ).not.toEqual([]);
  await work("first");
  await work("second");
  const { groupId } = await idsOf(topics[1]);
  const read = async () => [
    ...(await mq.broker.db.query(sql`SELECT succeeded FROM group_counts WHERE group_id = ${groupId}`)),
    ...(await mq.broker.db.query(sql`SELECT COUNT(*) AS seen FROM consumers WHERE group_id = ${groupId}`)),
  ];
  await expect.poll(read, { timeout: 20_000 }).toEqual([{ succeeded: 3 }, { seen: 2 }]);
  await dba.rollback();
});

test("noting who pulls waits for no locked row, since the groups that expire are noted in the same step", async () => {
  const topic = await mq.topicWith();
  const pull = (version: string) =>
    Promise.all(["a", "", "订单"].map((consumer) => mq.pull(topic, "g", { consumer, version })));
  const { consumerLog } = mq.broker.engine;
  const { groupId } = await idsOf(topic);
  await pull("1");
  await consumerLog.save();
  const dba = await otherSession(mq.databaseUrl);
  const rows = "SELECT CAST(version AS CHAR) AS version FROM consumers WHERE group_id = ?";
  await expect.poll(() => dba.query(`${rows} AND name = 'a' FOR UPDATE`, groupId)).toHaveLength(1);
  await pull("2");
  await withoutWaitingForLocks(consumerLog.save());
  await expect
    .poll(() => dba.query(`${rows} ORDER BY name`, groupId))
    .toEqual([{ version: "2" }, { version: "1" }, { version: "2" }]);
});

test("a locked topic refuses publishes with the reason, still serves its consumers, and recovers", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, { data: "before" });
  const dba = await otherSession(mq.databaseUrl);
  await dba.query("UPDATE topics SET had_group = had_group WHERE id = ?", (await idsOf(topic)).topicId);
  const refused = await mq.request("POST", `${topicPath(topic)}/messages`, { data: "during" });
  expect(refused.body).toMatchObject({ status: 503, reason: "topic_locked", topic });
  expect(await mq.ack(await mq.pull(topic, "g"))).toEqual(["ok"]);
  expect(JSON.stringify(await mq.get("/health"))).toContain(topic);
  await dba.rollback();
  await eventually(() => mq.publish(topic, { data: "after" }));
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["after"]);
});

test("a publish that loses a deadlock runs again, and is stored once", async () => {
  const topic = await mq.topicWith();
  const twoKeys = ["a", "b"].map((orderKey) => ({ data: orderKey, orderKey }));
  await mq.publish(topic, ...twoKeys);
  const { groupId } = await idsOf(topic);
  const dba = await otherSession(mq.databaseUrl);
  // The server rolls back the transaction that has changed less.
  await dba.query("INSERT INTO unrouted SELECT 0, n FROM run_offsets");
  const lockKey = (key: string) =>
    dba.query("SELECT 1 FROM order_keys WHERE group_id = ? AND order_key = ? FOR UPDATE", groupId, key);
  await lockKey("b");
  const published = mq.publish(topic, ...twoKeys);
  await dba.untilSomeoneWaits();
  expect(await lockKey("a")).toHaveLength(1);
  await dba.rollback();
  expect(await published).toHaveLength(2);
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 4 }));
});

test("an ack outlasts one lock timeout; past that it is refused, and nothing has changed", async () => {
  const lockedLease = async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, { data: "x" });
    const [{ receipt }] = await mq.pull(topic, "g");
    const dba = await otherSession(mq.databaseUrl);
    await dba.query("SELECT 1 FROM leases WHERE group_id = ? FOR UPDATE", (await idsOf(topic)).groupId);
    const answer = mq.request("POST", `${groupPath(topic, "g")}/ack`, { acks: [{ receipt, outcome: "success" }] });
    return { topic, dba, answer };
  };
  const [brief, long] = await Promise.all([lockedLease(), lockedLease()]);
  await brief.dba.untilSomeoneWaits();
  await brief.dba.query("DO SLEEP(4.2)");
  await brief.dba.rollback();
  expect((await brief.answer).body).toEqual({ results: [{ status: "ok" }] });
  expect((await long.answer).body).toMatchObject({ status: 503, code: "overloaded" });
  expect(await mq.counts(long.topic, "g")).toEqual(only({ processing: 1 }));
});

describe("dead letters that are forwarded in a loop", () => {
  const stored = async (topics: string[]) =>
    (
      await mq.broker.db.query<{ total: number }>(
        sql`SELECT COUNT(*) AS total FROM messages m JOIN topics t ON t.id = m.topic_id WHERE t.name IN (${topics})`,
      )
    )[0]!.total;

  async function ring(length: number, settings: object) {
    const topics = texts(length).map(() => unique());
    for (const [index, topic] of topics.entries())
      for (const group of ["a", "b", "c"])
        await mq.putGroup(topic, group, { ...settings, deadLetter: { topic: topics[(index + 1) % length] } });
    return topics;
  }

  test.each([1, 3])("by overflow, over %i topics, make a bounded number of copies and are reported", async (length) => {
    const topics = await ring(length, { maxLength: 1 });
    for (const topic of topics) await mq.publish(topic, { data: "first" });
    await mq.publish(topics[0]!, { data: "second" });
    expect(await stored(topics)).toBeLessThan(125 * (length + 1));
    expect((await mq.counts(topics.at(-1)!, "a")).pending).toBe(1);
    expect(await mq.broker.troubles.recent(60_000)).toContainEqual(
      expect.objectContaining({ reason: "dead_letter_loop" }),
    );
  });

  test("by expiry come to rest, and the last copies stay dead", async () => {
    const topics = await ring(2, { ttlMs: 1000 });
    await mq.publish(topics[0]!, { data: "x" });
    for (let hop = 0; hop <= LIMITS.deadLetterHops; hop++) await mq.advance(1001);
    expect(await stored(topics)).toBe(1 + 3 + 9 + 27 + 81);
    expect(await mq.counts(topics[0]!, "a")).toEqual(only({ dead: 81 }));
  });

  test("do not keep a large batch of honest dead letters from being forwarded", async () => {
    const [topic, parked] = [unique(), unique()];
    for (const group of ["a", "b", "c"]) await mq.putGroup(parked, group, {});
    await mq.putGroup(topic, "g", { maxLength: 1, deadLetter: { topic: parked } });
    await mq.publish(topic, ...texts(300));
    expect(await mq.counts(parked, "c")).toEqual(only({ pending: 299 }));
  });
});

test("past the limit on topics a new one is refused with the cause, and the old ones work", async () => {
  const topic = await mq.topicWith();
  const db = mq.broker.db;
  await db.run(sql`INSERT INTO topics (name, live, version, settings, had_group, created_at)
    SELECT CONCAT('order-', a.n, '-', b.n), 1, 0, '{}', 0, 0 FROM run_offsets a JOIN run_offsets b ON b.n < ${LIMITS.topics / 250}`);
  const refused = await mq.request("POST", `/topics/order-1001/messages`, { data: "x" });
  await db.run(sql`DELETE FROM topics WHERE name LIKE 'order-%'`);
  expect(refused.body).toMatchObject({ code: "limit_exceeded", detail: expect.stringContaining('"key"') });
  expect(await mq.publish(topic, { data: "x" })).toHaveLength(1);
  await eventually(() => mq.publish("order-1001", { data: "x" }));
});
