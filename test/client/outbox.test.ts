import { drizzle } from "drizzle-orm/mysql2";
import callbackMysql from "mysql2";
import mysql from "mysql2/promise";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { SILENT_LOG } from "../../client/ground/log.ts";
import {
  enqueue,
  enqueueCancel,
  enqueueReschedule,
  InMemoryQueue,
  outboxTableSql,
  startRelay,
} from "../../client/index.ts";
import { runAction } from "../../client/sql/outbox-actions.ts";
import { eventually, testBroker, testDatabase, unique } from "../support/broker.ts";
import { latch, range, testClient, testProxy } from "./support.ts";

const [broker, application] = await Promise.all([testBroker(), testDatabase()]);
const pool = mysql.createPool(application.url);
afterAll(async () => {
  await pool.end();
  await Promise.all([broker.stop(), application.drop()]);
});

async function outbox() {
  const [table, topic] = [unique("outbox"), unique()];
  await pool.query(outboxTableSql({ table }));
  const rows = async () => (await pool.query(`SELECT * FROM ${table} ORDER BY id`))[0] as any[];
  return {
    table,
    topic,
    rows,
    emptied: () => eventually(async () => (await rows()).length === 0),
    async begin(...messages: object[]) {
      const tx = await pool.getConnection();
      await tx.beginTransaction();
      for (const { cancel, reschedule, ...fields } of messages as any[]) {
        if (cancel) await enqueueCancel(tx, { topic, key: cancel, ...fields }, { table });
        else if (reschedule) await enqueueReschedule(tx, { topic, key: reschedule, ...fields }, { table });
        else await enqueue(tx, { topic, data: "", ...fields }, { table });
      }
      const end = (statement: string) => () => tx.query(statement).finally(() => tx.release());
      return { commit: end("COMMIT"), rollBack: end("ROLLBACK") };
    },
    async relay(publisher: any = testClient(broker.url)) {
      const relay = await startRelay({ database: pool, publisher, table, pollMs: 5, log: SILENT_LOG });
      onTestFinished(() => relay.stop());
      return relay;
    },
    /** Everything in the topic, in the order in which a consumer gets it. */
    async received(ofTopic = topic) {
      const all: any[] = [];
      for (;;) {
        const some = await broker.pull(ofTopic, "check", { autoAck: true });
        if (some.length === 0) return all;
        all.push(...some);
      }
    },
  };
}

const bodies = (deliveries: any[]) => deliveries.map(({ data }) => data);

test("a committed message is published with all of its fields, and a rolled-back one never", async () => {
  const box = await outbox();
  const fields = { key: "SO-1", orderKey: "客户 1", routingKey: "paid", headers: { a: "'b\\" }, dedupKey: "own" };
  await (await box.begin({ data: "no" })).rollBack();
  await (
    await box.begin({ data: { n: "😀?" }, ...fields }, { data: "text" }, { data: Buffer.from([0, 255]) })
  ).commit();
  await box.relay();
  await box.emptied();
  const [json, text, bytes, ...more] = await box.received();
  expect(json).toMatchObject({ data: '{"n":"😀?"}', contentType: "application/json", ...fields });
  expect([text.data, text.contentType, bytes.dataBase64, more]).toEqual(["text", undefined, "AP8=", []]);
});

test("enqueue joins a Drizzle transaction or a callback connection, and refuses a pool", async () => {
  const { table, topic, rows } = await outbox();
  const db = drizzle({ client: pool });
  await db.transaction((tx) => enqueue(tx, { topic, data: "drizzle" }, { table }));
  const undone = db.transaction(async (tx) => {
    await enqueue(tx, { topic, data: "undone" }, { table });
    tx.rollback();
  });
  await expect(undone).rejects.toThrow("Rollback");
  const connection = callbackMysql.createConnection(application.url);
  await enqueue(connection, { topic, data: "callback" }, { table }).finally(() => connection.end());
  for (const notATransaction of [pool, db]) {
    await expect(enqueue(notATransaction, { topic, data: 1 }, { table })).rejects.toThrow("needs the transaction");
  }
  expect(bodies(await rows())).toEqual(["drizzle", "callback"]);
});

test("a row inserted with plain SQL keeps its exact JSON", async () => {
  const box = await outbox();
  const data = '{"id": 9007199254740993, "price": 1.0}';
  await pool.query(`INSERT INTO ${box.table} (topic, data) VALUES (?), (?)`, [
    [box.topic, data],
    [box.topic, data],
  ]);
  await box.relay();
  await box.emptied();
  expect(await box.received()).toMatchObject(range(2).map(() => ({ data, contentType: "application/json" })));
});

test("in the fields of such a row, a number as a key keeps its digits, a null is left out, and Base64 is checked", async () => {
  const box = await outbox();
  await pool.query(
    `INSERT INTO ${box.table} (topic, data, message_key, fields) VALUES
      (:t, 'a', NULL, JSON_OBJECT('dedupKey', 1234567890123456789, 'key', 1.10)),
      (:t, 'b', NULL, JSON_OBJECT('dedupKey', 1234567890123456790, 'headers', JSON_OBJECT('h', '"key": 1'))),
      (:t, 'c', 'k', JSON_OBJECT('dedupKey', NULL, 'key', NULL)),
      (:t, NULL, NULL, JSON_OBJECT('dataBase64', 'data:image/png;base64,AAAA'))`.replaceAll(":t", `'${box.topic}'`),
  );
  await box.relay();
  await expect.poll(box.rows).toMatchObject([{ refused: 1, refusal: "dataBase64 in fields is not Base64." }]);
  expect(await box.received()).toMatchObject([
    { dedupKey: "1234567890123456789", key: "1.10" },
    { dedupKey: "1234567890123456790", headers: { h: '"key": 1' } },
    { dedupKey: expect.any(String), key: "k" },
  ]);
});

test("an open transaction neither holds up later rows nor loses its own", async () => {
  const box = await outbox();
  const slow = await box.begin({ data: "slow" });
  await (await box.begin({ data: "quick" })).commit();
  await box.relay();
  await box.emptied();
  await slow.commit();
  await box.emptied();
  expect(bodies(await box.received())).toEqual(["quick", "slow"]);
});

test("three relays with lost answers publish each row once, in order", async () => {
  const box = await outbox();
  const proxy = await testProxy(broker.url, () => (proxy.requests.length % 3 === 0 ? "lose-answer" : "pass"));
  const relays = [];
  for (const _ of range(3)) relays.push(await box.relay(testClient(proxy.url, { retryForMs: 0 })));
  for (const round of range(12)) {
    await (await box.begin(...range(10).map((index) => ({ data: round * 10 + index })))).commit();
    await eventually(() => proxy.requests.length > round);
  }
  await box.emptied();
  expect(bodies(await box.received())).toEqual(range(120).map(String));
  expect(relays.reduce((sum, relay) => sum + relay.counts.duplicates, 0)).toBeGreaterThan(0);
});

test("a relay takes over from one that froze while it had the lock, whose late publish changes nothing", async () => {
  const box = await outbox();
  const mq = testClient(broker.url);
  const [frozen, thawed] = [latch(), latch()];
  await (await box.begin({ data: 1 }, { data: 2 })).commit();
  const first = await box.relay({
    async publishAll(topic: string, messages: any[]) {
      frozen.open();
      await thawed.opened;
      return mq.publishAll(topic, messages);
    },
  });
  await frozen.opened;
  await (await box.begin({ data: 3 })).commit();
  await box.relay();
  await box.emptied().finally(thawed.open);
  await expect.poll(() => first.counts).toEqual({ published: 0, duplicates: 2, actions: 0, refused: 0 });
  expect(bodies(await box.received())).toEqual(["1", "2", "3"]);
});

test("a row that can never be published is set aside, and holds only its own order key", async () => {
  const box = await outbox();
  const messages = [
    { data: "a1", orderKey: "a" },
    { data: "a2", orderKey: "a", ttlMs: -1 },
    { data: "a3", orderKey: "a" },
    { data: "b1", orderKey: "b" },
  ];
  await (await box.begin(...messages)).commit();
  await pool.query(`INSERT INTO ${box.table} (topic, data, fields) VALUES (?, 'c1', '{oops')`, [box.topic]);
  await box.relay();
  await expect.poll(box.rows).toMatchObject([
    { data: "a2", refused: 1, refusal: expect.stringContaining("ttlMs") },
    { data: "a3", refused: 0 },
    { data: "c1", refused: 1, refusal: "fields is not a JSON object." },
  ]);
  expect(bodies(await box.received()).sort()).toEqual(["a1", "b1"]);

  await pool.query(`UPDATE ${box.table} SET fields = NULL, refused = FALSE WHERE refused`);
  await box.emptied();
  expect(bodies(await box.received()).filter((data) => data !== "c1")).toEqual(["a2", "a3"]);
});

test("a topic whose group is full waits in order, while other topics flow", async () => {
  const box = await outbox();
  const other = unique();
  await broker.putGroup(box.topic, "check", { maxLength: 2, overflow: "reject" });
  await (await box.begin({ data: 1 }, { data: 2 }, { data: 3 }, { data: "flows", topic: other })).commit();
  await box.relay();
  await expect.poll(box.rows).toMatchObject([{ data: "3", refused: 0 }]);
  expect(bodies(await box.received(other))).toEqual(["flows"]);
  const first = await box.received();
  await box.emptied();
  expect(bodies([...first, ...(await box.received())])).toEqual(["1", "2", "3"]);
});

test("a locked topic waits in order, while other topics flow", async () => {
  const box = await outbox();
  const other = unique();
  await broker.putGroup(box.topic, "check");
  const dba = await mysql.createConnection(broker.databaseUrl);
  onTestFinished(() => dba.end());
  const [[{ id }]] = await dba.query<any>("SELECT id FROM topics WHERE name = ?", [box.topic]);
  await dba.beginTransaction();
  await dba.query("SELECT 1 FROM topics WHERE id = ? FOR UPDATE", [id]);
  await (await box.begin({ data: 1 }, { data: 2 }, { data: "flows", topic: other })).commit();
  await box.relay(testClient(broker.url, { retryForMs: 3_600_000 }));
  await expect
    .poll(async () => bodies(await box.rows()), { timeout: 8000 })
    .toEqual(["1", "2"])
    .finally(() => dba.rollback());
  await box.emptied();
  expect([bodies(await box.received()), bodies(await box.received(other))]).toEqual([["1", "2"], ["flows"]]);
});

test("cancel and reschedule act on the rows before them, and on none after them", async () => {
  const box = await outbox();
  const timer = (key: string, data: string) => ({ key, data, dedupKey: key, delayMs: 3_600_000 });
  const tx = await box.begin(
    { cancel: "before the topic exists" },
    timer("a", "a1"),
    timer("b", "b1"),
    { cancel: "a", freeDedupKey: true },
    timer("c", "stays scheduled"),
    { reschedule: "b", delayMs: 0 },
    timer("a", "a2"),
    { reschedule: "a", deliverAt: new Date("2020-01-01") },
  );
  await tx.commit();
  const { counts } = await box.relay();
  await box.emptied();
  expect(bodies(await box.received()).sort()).toEqual(["a2", "b1"]);
  await expect.poll(() => counts).toEqual({ published: 4, duplicates: 0, actions: 4, refused: 0 });
});

test("a cancel that a frozen relay sends late does not touch the newer timer", async () => {
  const box = await outbox();
  const mq = testClient(broker.url);
  await broker.putGroup(box.topic, "check");
  const [frozen, thawed] = [latch(), latch()];
  await (await box.begin({ cancel: "a" })).commit();
  const cancel = async (...args: [string, string, object]) => {
    frozen.open();
    await thawed.opened;
    return mq.cancel(...args);
  };
  const first = await box.relay({ cancel });
  await frozen.opened;
  const [row] = await box.rows();
  // What a second relay does once it has taken over.
  await runAction(mq, { ...row, id: String(row.id) });
  await mq.publish(box.topic, { data: "newer", key: "a" });
  thawed.open();
  await expect.poll(() => first.counts.actions).toBe(1);
  expect(bodies(await box.received())).toEqual(["newer"]);
});

test("a cancel waits for a row of its key that was set aside, and so do the rows after it", async () => {
  const box = await outbox();
  await (
    await box.begin(
      { key: "a", data: "old", ttlMs: -1 },
      { cancel: "a" },
      { key: "a", data: "new" },
      { key: "b", data: "other" },
    )
  ).commit();
  await box.relay();
  await expect
    .poll(box.rows)
    .toMatchObject([{ refused: 1 }, { refusal: expect.stringContaining("waits") }, { refused: 0 }]);
  await pool.query(`UPDATE ${box.table} SET fields = NULL, refused = FALSE WHERE data = 'old'`);
  await box.emptied();
  expect(bodies(await box.received())).toEqual(["other", "new"]);
});

test("the in-memory queue relays a real outbox as it drains", async () => {
  const box = await outbox();
  const mq = new InMemoryQueue({ outbox: { database: pool, table: box.table } });
  onTestFinished(() => mq.close());
  await mq.subscribe({ topic: box.topic, group: "stock" }, async ({ data }) => {
    await (await box.begin({ topic: "parcels", data })).commit();
  });
  await (await box.begin({ data: "SO-1" })).commit();
  await mq.drain();
  expect(bodies(mq.published("parcels"))).toEqual(["SO-1"]);
});

test("a relay without its table does not start", async () => {
  await expect(startRelay({ database: pool, publisher: testClient(broker.url) })).rejects.toThrow("glassmq_outbox");
});

test.each([
  ["rows as arrays", { rowsAsArray: true }, 1],
  ["nested rows", { nestTables: true }, 1],
  ["no autocommit", {}, 0],
])("the relay works on a pool with %s, and leaves its sessions as they were", async (_, options, autocommit) => {
  const { table, topic, begin, emptied } = await outbox();
  const own = callbackMysql.createPool({ uri: application.url, connectionLimit: 1, ...options });
  own.on("connection", (connection) => connection.query(`SET autocommit = ${autocommit}`));
  onTestFinished(() => own.promise().end());
  await broker.putGroup(topic, "g");
  const relay = await startRelay({ database: own.promise(), publisher: testClient(broker.url), table, pollMs: 5 });
  for (const data of ["first", "second"]) {
    await (await begin({ data })).commit();
    await emptied();
  }
  await relay.stop();
  expect(await broker.pull(topic, "g")).toMatchObject([{ data: "first" }, { data: "second" }]);
  expect((await own.promise().query(`SELECT 1 FROM DUAL WHERE @@autocommit = ${autocommit}`))[0]).toHaveLength(1);
});

test("the relay sends text to a wrapped pool, and turns no session's autocommit off", async () => {
  const { table, begin, emptied } = await outbox();
  const sessions = [await mysql.createConnection(application.url), await mysql.createConnection(application.url)];
  onTestFinished(async () => void (await Promise.all(sessions.map((one) => one.end()))));
  await sessions[0]!.query("SET autocommit = 0");
  let turn = 0;
  const wrap = (on: any) => ({
    query: (text: string, values: any) => on.query(`/* app */ ${text}`, values),
    release() {},
    destroy() {},
  });
  const database = { ...wrap(pool), getConnection: async () => wrap(sessions[++turn % 2]) };
  const relay = await startRelay({ database, publisher: testClient(broker.url), table, pollMs: 5 });
  await (await begin({ data: "x" })).commit();
  await emptied();
  await eventually(() => turn > 3);
  await relay.stop();
  const read = async (on: any) => (await on.query("SELECT @@autocommit AS commits"))[0][0].commits;
  expect(await Promise.all(sessions.map(read))).toEqual([0, 1]);
});
