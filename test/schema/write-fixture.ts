// `npm run schema-fixture`: stores a database of the present schema, which every later version is tested against.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import mysql, { type RowDataPacket } from "mysql2/promise";
import { HOUR_MS } from "../../contract/limits.ts";
import { MIGRATIONS } from "../../db/migrations/index.ts";
import { type TestBroker, testBroker } from "../support/broker.ts";
import setUpServer from "../support/global-setup.ts";
import { FIXTURES, type Fixture } from "./fixture.ts";

const PASSWORD = "fixture-password-0123";

/** These depend on when, or by which node, the question is asked. */
const PASSING = new Set(["now", "oldestPendingMs", "lastUsedAt", "trendLastElapsed"]);

/** One delivery in each state, and something in each part of the product. */
async function fill(node: TestBroker) {
  await node.put("/topics/orders", { description: "订单", owner: "shop", keyPath: "order" });
  await node.putGroup("orders", "stock", { retryDelayMs: HOUR_MS, leaseMs: HOUR_MS, jitter: 0 });
  await node.putGroup("orders", "audit", { filter: { routingKeys: ["order.#"] }, paused: true });
  const take = async (message: object) => {
    await node.publish("orders", message);
    return node.pull("orders", "stock", { consumer: "worker-1", version: "1.0" });
  };
  await node.ack(await take({ data: '{"order":9007199254740993,"price":1.0}', key: "A-1", routingKey: "order.paid" }));
  await node.ack(await take({ dataBase64: "AP8nXA==", headers: { trace: "1" } }), "dead", { error: "No stock for 17" });
  await node.ack(await take({ data: "retrying" }), "retry", { error: "Timed out after 30 ms" });
  const archived = await take({ data: "archived 📦" });
  await node.ack(archived);
  await node.post(`/messages/${archived[0].id}/archive`);
  const [held] = await take({ data: "processing" });
  await node.publish("orders", { data: "scheduled", delayMs: HOUR_MS }, { data: "cancelled", key: "A-2" });
  await node.post("/topics/orders/cancel", { key: "A-2" });
  await node.publish("orders", { data: "pending", dedupKey: "once" });
  await node.publish("orders", { data: "head", orderKey: "k" }, { data: "follower", orderKey: "k" });

  await node.putGroup("batches", "g");
  await node.publish("batches", ...Array.from({ length: 9 }, (_, index) => ({ data: `in a run ${index}` })));

  await node.put("/topics/jobs", { searchFields: ["data.customer"] });
  await node.putGroup("jobs", "g", { maxInFlightPerFairKey: 2, breaker: {} });
  await node.publish("jobs", { data: '{"customer":"C-7"}' });
  await node.ack(await node.pull("jobs", "g"), "success", { result: { pages: 3 } });
  await node.publish("jobs", { data: "low", fairKey: "a" }, { data: "urgent", priority: 9, fairKey: "b" });
  await node.put("/topics/jobs/schedules/yearly", { cron: "0 0 1 7 *", timeZone: "UTC", message: { data: "tick" } });

  await node.put("/topics/amqp/exchanges/parcels", { type: "topic" });
  await node.put("/topics/amqp/queues/labels", { arguments: { "x-max-length": 10 } });
  await node.put("/topics/amqp/bindings", { source: "parcels", destination: "labels", routingKey: "parcel.*" });
  await node.publish("amqp", { data: "routed", exchange: "parcels", routingKey: "parcel.new" });

  await node.put("/topics/events", { stream: { partitions: 1 } });
  const ids = await node.publish("events", { data: "offset 0" }, { data: "offset 1" });
  await node.put("/topics/events/partitions/0/readers/report", { offset: "1" });

  await node.post("/releases", { name: "1.1" });
  await node.post("/operations", { action: "redrive", filter: { topic: "orders", state: "dead" } });
  await node.post("/alerts/rules", { kind: "backlog", topic: "orders", threshold: 500 });
  await node.post("/users", { name: "viewer", role: "viewer", password: PASSWORD, topics: ["orders"] });
  const { token } = await node.post("/tokens", { name: "shop", scopes: ["publish"], topics: ["orders"] });
  await node.broker.upkeep.run();
  return { token, receipt: held.receipt, lastId: ids.at(-1)! };
}

async function ask(node: TestBroker, lastId: string) {
  const paths = [
    ...Array.from({ length: Number(lastId) }, (_, index) => `/messages/${index + 1}`),
    ...["/messages?key=A-1", "/deliveries?topic=orders", "/deliveries?topic=orders&archived=true"],
    ...["/topics/orders", "/topics/orders/groups/stock", "/topics/orders/groups/audit"],
    ...["/topics/events/partitions/0/messages?from=earliest", "/topics/events/partitions/0/readers/report"],
    ...[
      "/topics/jobs/groups/g",
      "/topics/jobs/schedules/yearly",
      "/deliveries?topic=jobs&field=data.customer&equals=C-7",
    ],
    ...["/topics/amqp/exchanges", "/topics/amqp/queues/labels", "/topics/amqp/bindings"],
    ...["/errors?topic=orders", "/operations", "/alerts/rules", "/users", "/tokens", "/audit"],
  ];
  const answers: Fixture["answers"] = {};
  for (const target of paths) {
    answers[target] = JSON.parse(JSON.stringify(await node.get(target)), (key, value) =>
      PASSING.has(key) ? undefined : value,
    );
  }
  const { releases } = await node.get("/releases");
  answers["/releases"] = { releases: releases.map(({ id, name, at }: any) => ({ id, name, at })) };
  return answers;
}

/** Plain statements that MariaDB and MySQL both read, unlike the output of their dump programs. */
async function dump(databaseUrl: string) {
  const connection = await mysql.createConnection({ uri: databaseUrl, supportBigNumbers: true, dateStrings: true });
  const [tables] = await connection.query<RowDataPacket[]>("SHOW FULL TABLES WHERE Table_type = 'BASE TABLE'");
  const inserts: string[] = [];
  for (const table of tables.map((row) => Object.values(row)[0])) {
    const [rows] = await connection.query<RowDataPacket[]>("SELECT * FROM ??", [table]);
    for (const row of rows) {
      inserts.push(mysql.format("REPLACE INTO ?? (??) VALUES (?)", [table, Object.keys(row), Object.values(row)]));
    }
  }
  await connection.end();
  return inserts;
}

const removeServer = await setUpServer();
const node = await testBroker({ manualUpkeep: true });
try {
  const held = await fill(node);
  const answers = await ask(node, held.lastId);
  await node.stopNode();
  const fixture: Fixture = {
    writtenAt: Date.now(),
    password: PASSWORD,
    ...held,
    migrations: [...MIGRATIONS],
    inserts: await dump(node.databaseUrl),
    answers,
  };
  const file = path.join(FIXTURES, `${MIGRATIONS.at(-1)!.name}.json`);
  writeFileSync(file, JSON.stringify(fixture, null, 1));
  execFileSync("npx", ["biome", "format", "--write", file]);
  console.log(`Wrote ${path.relative(".", file)}`);
} finally {
  await node.stop();
  await removeServer();
}
