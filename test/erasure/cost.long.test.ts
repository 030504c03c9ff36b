import mysql from "mysql2/promise";
import { beforeAll, expect, test } from "vitest";
import { createCatalog, keyOf, Seeder } from "../../bench/seed.ts";
import { sql } from "../../db/sql.ts";
import { sharedBroker } from "../queue/support.ts";
import { unique } from "../support/broker.ts";
import { publishMany } from "../support/traffic.ts";
import { erase } from "./support.ts";

const STORED = 50_000;

// With one connection, its session's counters see all that an erasure reads.
const mq = sharedBroker({ poolSize: 1, manualUpkeep: true });

beforeAll(async () => {
  await createCatalog({ call: (_, path, body) => mq.put(path, body) });
  const pool = mysql.createPool(mq.databaseUrl);
  await new Seeder(pool).history(STORED, 100).finally(() => pool.end());
  await mq.broker.upkeep.run("ledger", "charts");
}, 150_000);

async function rowsRead() {
  const rows = await mq.broker.db.query<any>(sql`SHOW SESSION STATUS LIKE 'Handler_read%'`);
  return rows.reduce((sum, { Value }) => sum + Number(Value), 0);
}

test("by key or by an indexed field, it reads no other messages", async () => {
  await mq.put("/topics/stored_0", { searchFields: ["data.customer"] });
  await mq.broker.upkeep.run();
  await mq.publish("stored_0", { data: { customer: "c-17" }, routingKey: "service_1" });
  const subjects = [
    { key: keyOf(25_001), allTopics: true },
    { field: "data.customer", equals: "c-17", topic: "stored_0" },
  ];
  for (const subject of subjects) {
    const before = await rowsRead();
    expect(await mq.post("/erasures/preview", subject)).toMatchObject({ messages: 1 });
    expect(await erase(mq, subject)).toMatchObject({ messages: 1 });
    expect((await rowsRead()) - before).toBeLessThan(STORED / 20);
  }
});

test("a message with more children than one step takes loses its copies and keeps its followers", async () => {
  const [topic, key] = [await mq.topicWith(), unique()];
  const [id] = await mq.publish(topic, { key, data: "parent" });
  await publishMany(mq, topic, 2400, (index) => ({
    headers: { [`glassmq-${index % 2 ? "origin" : "parent"}-id`]: id },
  }));
  expect(await mq.post("/erasures/preview", { key, topic })).toMatchObject({ messages: 1201, followers: 1200 });
  expect(await erase(mq, { key, topic })).toMatchObject({ messages: 1201, copies: 1200 });
  expect((await mq.counts(topic, "g")).pending).toBe(1200);
});
