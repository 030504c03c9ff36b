import { setTimeout as sleep } from "node:timers/promises";
import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { eventually, httpApi, testDatabase, topicPath } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";
import { runCli, spawnCli, startBrokerProcess, TOKEN } from "../support/process.ts";
import { releasedCliPath } from "../support/released.ts";
import { sized } from "../support/size.ts";

type Api = ReturnType<typeof httpApi>;

async function start(databaseUrl: string, cli?: string) {
  const node = await startBrokerProcess({ databaseUrl, cli });
  onTestFinished(() => void node.child.kill("SIGKILL"));
  return httpApi(node.url);
}

async function releasedNode() {
  const database = await testDatabase();
  onTestFinished(database.drop);
  const pool = mysql.createPool(database.url);
  onTestFinished(() => pool.end());
  const query = async (statement: string) => (await pool.query(statement))[0] as any[];
  return { url: database.url, old: await start(database.url, releasedCliPath()), query };
}

const some = (count: number, fields: object) =>
  Array.from({ length: count }, (_, index) => ({ data: String(index), ...fields }));

/** Leaves deliveries in every state and every table, and returns those that are leased. */
async function fill(old: Api) {
  await old.putGroup("states", "g", { leaseMs: 3_600_000, retryDelayMs: 3_600_000, onOrderedDead: "block" });
  const take = async (count: number, fields: object = {}) => {
    await old.publish("states", ...some(count, fields));
    return old.pull("states", "g", { consumer: "c", version: "1" });
  };
  await old.ack(await take(12));
  await old.ack(await take(2), "retry", { error: "Timed out" });
  await old.ack(await take(2, { orderKey: "blocked" }), "dead", { error: "No stock" });
  const archived = await take(1);
  await old.ack(archived);
  await old.post(`/messages/${archived[0].id}/archive`);
  await old.ack(await take(1), "retry", { delayMs: 0 });
  const held = [...(await take(150)), ...(await take(2, { orderKey: "running", ttlMs: 3_600_000, maxRetries: 0 }))];
  await old.publish(
    "states",
    ...some(2, { key: "gone" }),
    ...some(2, { delayMs: 3_600_000 }),
    ...some(2, { orderKey: "waiting" }),
  );
  await old.post("/topics/states/cancel", { key: "gone" });
  await old.publish("states", ...some(30, {}));
  await old.publish("states", { data: "alone" });
  return held;
}

test("a released node's database opens whole after kills in mid-migration, and its leases and order keys go on", {
  timeout: 180_000,
}, async () => {
  const { url, old, query } = await releasedNode();
  const held = await fill(old);
  const everything = () => query("SELECT * FROM deliveries ORDER BY id");
  const [rows, counts] = [await everything(), await old.counts("states", "g")];
  expect(Object.values(counts)).not.toContain(0);

  // An open transaction stops the migration at the table that it has read, which is where the node is killed.
  for (const table of ["messages", "detours", "topic_groups"]) {
    const dba = await otherSession(url);
    await dba.query(`SELECT 1 FROM ${table} LIMIT 1`);
    const node = spawnCli(["serve"], {
      env: { GLASSMQ_DATABASE_URL: url, GLASSMQ_PORT: "0", GLASSMQ_CONSOLE: "false" },
    });
    await eventually(
      async () =>
        (
          await query(
            `SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'ALTER TABLE ${table} %'`,
          )
        ).length > 0,
      60_000,
    );
    // The migration steps aside now and then, so that the transaction does not stop the old node.
    expect(await old.counts("states", "g")).toEqual(counts);
    await node.stop("SIGKILL");
    await dba.rollback();
  }

  const upgraded = await start(url);
  expect([await everything(), await upgraded.counts("states", "g")]).toEqual([rows, counts]);
  expect(await upgraded.ack(held)).toEqual(held.map(() => "ok"));
  let drained = 0;
  for (
    let pulled = await upgraded.pull("states", "g");
    pulled.length > 0;
    pulled = await upgraded.pull("states", "g")
  ) {
    await upgraded.ack(pulled);
    drained += pulled.length;
  }
  // One waits behind a dead head.
  expect(drained).toBe(counts.pending - 1);
  expect((await runCli(["doctor"], { env: { GLASSMQ_DATABASE_URL: url, GLASSMQ_PORT: "0" } })).code).toBe(0);
});

test("a released node that runs on beside a new one stops, and nothing is lost or corrupted", {
  timeout: 1_800_000,
}, async () => {
  const { url, old, query } = await releasedNode();
  await old.putGroup("bulk", "g");
  const stored = sized(10_000_000, 20_000);
  const digits = (name: string) =>
    `(${Array.from({ length: 100 }, (_, n) => `SELECT ${n} AS n`).join(" UNION ALL ")}) ${name}`;
  for (let count = 0; count < stored; count += 10_000) {
    const { insertId }: any = await query(`INSERT INTO messages (topic_id,published_at,refs,size,weight,body)
      SELECT 1, ${Date.now()}, 1, 256, 4608, REPEAT('x', 256) FROM ${digits("a")}, ${digits("b")}`);
    const ids = `FROM messages WHERE id >= ${insertId}`;
    if (count % 100_000 > 0)
      await query(
        `INSERT INTO succeeded SELECT 1, id, published_at, published_at, published_at, NULL, NULL, NULL ${ids}`,
      );
    else
      await query(`INSERT INTO detours (group_id,message_id,state,due_at,changed_at,attempts,turns,events,generation,weight,failures,blocked,watched,ready_at)
        SELECT 1, id, 'cancelled', published_at, published_at, 0, 0, 1, 0, weight, 0, 0, 0, ${Number.MAX_SAFE_INTEGER} ${ids}`);
  }
  const [{ version }] = await query("SELECT VERSION() AS version");
  const tableIds = () =>
    query(`SELECT name, table_id AS id FROM information_schema.${/mariadb/i.test(version) ? "innodb_sys_tables" : "innodb_tables"}
      WHERE name IN (${["messages", "message_keys", "succeeded", "detours", "archive", "history", "fresh"].map((name) => `CONCAT(DATABASE(), '/${name}')`)}) ORDER BY name`);
  const before = await tableIds();
  expect(before).toHaveLength(7);

  await old.putGroup("live", "g", { leaseMs: 2000, retryDelayMs: 0, maxRetries: 100 });
  const nodes = [old];
  const confirmed = new Map<string, string>();
  const handled = new Map<string, string>();
  const confirmedAt = [performance.now()];
  let running = true;
  const loop = async (step: (node: Api, index: number) => Promise<unknown>) => {
    for (let index = 0; running; index++) await step(nodes[index % nodes.length]!, index).catch(() => sleep(20));
  };
  const traffic = Promise.all([
    loop(async (node, index) => {
      const fields = [{}, { orderKey: "k" }, node === old ? { delayMs: 10 } : { priority: 1, fairKey: "f" }][
        index % 3
      ]!;
      const messages = some(9, fields).map((message) => ({ ...message, data: `${index}-${message.data}` }));
      for (const [place, id] of (await node.publish("live", ...messages)).entries())
        confirmed.set(id, messages[place]!.data);
      confirmedAt.push(performance.now());
      await sleep(30);
    }),
    ...[0, 1].map(() =>
      loop(async (node) => {
        const pulled = await node.pull("live", "g", { max: 20, waitMs: 50 });
        await node.ack(pulled);
        for (const { id, data } of pulled) handled.set(id, data);
      }),
    ),
  ]);
  await eventually(() => handled.size > 100);
  const upgraded = await start(url);
  nodes.push(upgraded);
  const atUpgrade = confirmed.size;
  await eventually(() => confirmed.size > atUpgrade + 300);
  running = false;
  await traffic;
  console.log(
    `With ${stored} stored, the longest gap in publishes was ${Math.round(Math.max(...confirmedAt.slice(1).map((at, index) => at - confirmedAt[index]!)))} ms.`,
  );

  expect(await tableIds()).toEqual(before);
  expect((await fetch(`${old.url}/readyz`, { headers: { authorization: `Bearer ${TOKEN}` } })).ok).toBe(false);
  expect((await old.request("POST", `${topicPath("live")}/messages`, { data: "x" })).status).toBeGreaterThanOrEqual(
    500,
  );
  await eventually(async () => {
    const pulled = await upgraded.pull("live", "g");
    await upgraded.ack(pulled);
    for (const { id, data } of pulled) handled.set(id, data);
    return (await upgraded.counts("live", "g")).succeeded >= confirmed.size && pulled.length === 0;
  }, 60_000);
  expect(handled).toEqual(confirmed);
  const states = await query("SELECT state, COUNT(*) AS total FROM deliveries WHERE topic = 'live' GROUP BY state");
  expect(states).toEqual([{ state: "succeeded", total: confirmed.size }]);
  expect((await upgraded.counts("live", "g")).succeeded).toBe(confirmed.size);
});
