import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/mysql2";
import mysql from "mysql2/promise";
import { afterAll, expect, test } from "vitest";
import { forgetHandled, handledTableSql, idempotent, retryIn, succeed } from "../../client/index.ts";
import { testBroker, testDatabase, unique } from "../support/broker.ts";
import { latch, range, testClient } from "./support.ts";

const [broker, application] = await Promise.all([testBroker(), testDatabase()]);
const pool = mysql.createPool(application.url);
await pool.query(handledTableSql());
await pool.query("CREATE TABLE effects (topic VARCHAR(40), note VARBINARY(40))");
afterAll(async () => {
  await pool.end();
  await Promise.all([broker.stop(), application.drop()]);
});

const group = "stock";
const byKey = { database: pool, key: ({ key }: any) => key };
const note = (tx: any, topic: string, text: unknown) => tx.query("INSERT INTO effects VALUES (?, ?)", [topic, text]);
const notes = async (topic: string) =>
  ((await pool.query("SELECT note FROM effects WHERE topic = ? ORDER BY note", [topic]))[0] as any[]).map(
    (row) => `${row.note}`,
  );

test("racing messages with one business key take effect once, and the rest count as duplicates", async () => {
  const topic = unique();
  const mq = testClient(broker.url);
  const { counts } = await mq.subscribe(
    { topic, group },
    idempotent(byKey, ({ key }, tx) => note(tx, topic, key)),
  );
  await mq.publishAll(
    topic,
    [...range(6).map(() => "a"), "A", "a "].map((key) => ({ data: 1, key })),
  );
  await expect.poll(() => counts).toMatchObject({ succeeded: 3, duplicates: 5, failed: 0 });
  expect(await notes(topic)).toEqual(["A", "a", "a "]);
  expect(mq.lines).toMatchObject(range(5).map(() => ({ level: "info", text: "skipped a duplicate", key: "a" })));
});

test("repeats that waited for a first attempt which fails lose no retry", async () => {
  const topic = unique();
  let calls = 0;
  const waiting =
    "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'INSERT INTO `glassmq_handled`%'";
  const handler = idempotent(byKey, async ({ key }, tx) => {
    if (calls++ > 0) return note(tx, topic, key);
    await expect.poll(async () => (await pool.query(waiting))[0]).toHaveLength(5);
    throw new Error("once");
  });
  const mq = testClient(broker.url);
  const { counts } = await mq.subscribe({ topic, group, create: { retryDelayMs: 0 } }, handler);
  await mq.publishAll(topic, Array(6).fill({ data: 1, key: "a" }));
  await expect.poll(() => counts).toMatchObject({ succeeded: 1, duplicates: 5, failed: 1 });
  expect(await notes(topic)).toEqual(["a"]);
});

test("an error or a verdict rolls back both the writes and the record, so the retry runs", async () => {
  const topic = unique();
  const mq = testClient(broker.url);
  const handler = idempotent({ database: drizzle({ client: pool }) }, async ({ attempt }, tx) => {
    await tx.execute(sql`INSERT INTO effects VALUES (${topic}, ${attempt})`);
    if (attempt === 1) throw new Error("after the write");
    if (attempt === 2) return retryIn(0);
  });
  const { counts } = await mq.subscribe({ topic, group, create: { retryDelayMs: 0 } }, handler);
  await mq.publish(topic, { data: 1 });
  await expect.poll(() => counts).toMatchObject({ succeeded: 1, failed: 2, duplicates: 0 });
  expect(await notes(topic)).toEqual(["3"]);
});

test.each([
  ["mysql2", pool],
  ["Drizzle", drizzle({ client: pool })],
])("on %s, a handler that has timed out commits nothing, and does not hold up its retry", async (_, database) => {
  const topic = unique();
  const mq = testClient(broker.url);
  const retried = latch();
  let lateWrite: Promise<unknown> | undefined;
  const handler = idempotent({ database: database as any }, async ({ attempt }, tx: any) => {
    const write = async (text: string) =>
      database !== pool ? tx.execute(sql`INSERT INTO effects VALUES (${topic}, ${text})`) : note(tx, topic, text);
    await write(`attempt ${attempt}`);
    if (attempt > 1) return;
    lateWrite = retried.opened.then(() => write("late"));
    await lateWrite;
  });
  const { counts } = await mq.subscribe({ topic, group, timeoutMs: 700, create: { retryDelayMs: 0 } }, handler);
  await mq.publish(topic, { data: 1 });
  await expect.poll(() => counts).toMatchObject({ succeeded: 1 });
  retried.open();
  await expect(lateWrite).rejects.toThrow();
  expect(await notes(topic)).toEqual([`attempt ${counts.failed + 1}`]);
});

test("succeed commits, and its result reaches the publisher", async () => {
  const topic = unique();
  const mq = testClient(broker.url);
  await mq.subscribe(
    { topic, group },
    idempotent(byKey, (_, tx) => note(tx, topic, "done").then(() => succeed(7))),
  );
  expect(await mq.publishAndWait(topic, { data: 1, key: "a" })).toMatchObject({ result: 7 });
  expect(await notes(topic)).toEqual(["done"]);
});

test("a duplicate-key error of the handler's own is a failure, not a duplicate", async () => {
  const topic = unique();
  const mq = testClient(broker.url);
  const clash = idempotent(byKey, (_, tx) => tx.query("INSERT INTO glassmq_handled SELECT * FROM glassmq_handled"));
  const { counts } = await mq.subscribe({ topic, group }, clash);
  await mq.publish(topic, { data: 1, key: "a" });
  await expect.poll(() => counts).toMatchObject({ failed: 1, duplicates: 0 });
});

test("a redrive of a succeeded message runs again, and each group has its own record", async () => {
  const topic = unique();
  const mq = testClient(broker.url);
  const handler = idempotent(byKey, ({ group, generation }, tx) => note(tx, topic, `${group} ${generation}`));
  for (const name of ["sms", "stock"]) await mq.subscribe({ topic, group: name }, handler);
  const { id } = await mq.publish(topic, { data: 1, key: "a" });
  await expect.poll(() => broker.counts(topic, group)).toMatchObject({ succeeded: 1 });
  await broker.post(`/messages/${id}/redrive`, { group, state: "succeeded" });
  await expect.poll(() => notes(topic)).toEqual(["sms 0", "stock 0", "stock 1"]);
});

test("a message without its key is a dead letter, never a duplicate", async () => {
  const topic = unique();
  const mq = testClient(broker.url);
  const { counts } = await mq.subscribe(
    { topic, group },
    idempotent(byKey, () => {}),
  );
  await mq.publishAll(topic, [{ data: 1 }, { data: 2 }]);
  await expect.poll(() => counts).toMatchObject({ dead: 2, duplicates: 0, succeeded: 0 });
});

test("forgetHandled removes only old records, however many", async () => {
  const table = unique("handled");
  await pool.query(handledTableSql({ table }));
  const insert = `INSERT INTO ${table} (topic, group_name, handled_key, generation) VALUES ?`;
  await pool.query(insert, [range(1200).map((key) => ["t", "g", key, 0])]);
  await pool.query(`UPDATE ${table} SET handled_at = NOW() - INTERVAL 2 HOUR WHERE handled_key <> '7'`);
  expect(await forgetHandled(pool, { table, olderThanMs: 3_600_000 })).toBe(1199);
});
