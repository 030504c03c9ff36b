// Times erasures in a large database: `node scripts/run.mjs test/erasure/measure.ts [messages]`.
import mysql from "mysql2/promise";
import { createCatalog, keyOf, Seeder } from "../../bench/seed.ts";
import { eventually, testBroker } from "../support/broker.ts";
import { startScratchDatabase } from "../support/scratch-database.ts";
import { publishMany } from "../support/traffic.ts";

const stored = Number(process.argv.find((argument) => /^\d+$/.test(argument)) ?? 10_000_000);
const server = await startScratchDatabase(["--innodb-buffer-pool-size=4G", "--innodb-log-file-size=2G"]);
process.env.GLASSMQ_TEST_DATABASE_URL = server.url;
const mq = await testBroker({ manualUpkeep: true });

async function time(name: string, work: () => Promise<{ messages: number }>) {
  const startedAt = performance.now();
  const { messages } = await work();
  console.log(`${name}: ${((performance.now() - startedAt) / 1000).toFixed(2)} s, ${messages} messages`);
}

async function preview(subject: object) {
  let found = await mq.post("/erasures/preview", subject);
  while (found.nextCursor) found = await mq.post("/erasures/preview", { ...subject, cursor: found.nextCursor });
  return found;
}

async function erase(subject: object) {
  const { id } = await mq.post("/erasures", subject);
  await mq.broker.upkeep.run("erasures");
  return eventually(async () =>
    (await mq.get("/erasures")).erasures.find((one: any) => one.id === id && one.finishedAt),
  );
}

try {
  await createCatalog({ call: (_, path, body) => mq.put(path, body) });
  const pool = mysql.createPool(mq.databaseUrl);
  await new Seeder(pool).history(stored, stored / 100);
  await pool.query(`INSERT INTO publish_keys (topic_id,kind,publish_key,used_at,answer)
    SELECT 2, 0, message_key, published_at, CONCAT('[[1,', id, ',1,0]]') FROM messages WHERE id <= ${stored / 10}`);
  await pool.end();
  await mq.putGroup("busy", "g");
  await publishMany(mq, "busy", 10_000, () => ({ key: "busy-customer" }));
  await mq.publish("stored_0", { data: { customer: "c-1734" }, routingKey: "service_1" });
  await mq.broker.upkeep.run("ledger", "charts");

  const byField = { field: "data.customer", equals: "c-1734", allTopics: true };
  await time("Preview by key", () => preview({ key: keyOf(stored / 2), allTopics: true }));
  await time("Erase by key, one topic", () => erase({ key: keyOf(1), topic: "stored_0" }));
  await time("Erase by key, all topics", () => erase({ key: keyOf(stored / 2), allTopics: true }));
  await time("Erase a key with many messages", () => erase({ key: "busy-customer", topic: "busy" }));
  await time("Preview by a field without an index", () => preview(byField));
  await time("Erase by that field", () => erase(byField));
} finally {
  await mq.stopNode();
  await server.remove();
}
