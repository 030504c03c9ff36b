import { once } from "node:events";
import { readdirSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { checkCounts } from "../../server/checks/check-counts.ts";
import { diagnose } from "../../server/diagnose.ts";
import { readSettings } from "../../server/settings.ts";
import { testBroker, testDatabase } from "../support/broker.ts";
import { runCli } from "../support/process.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

test("the doctor finds wrong counts and repairs them, while messages flow and with no false alarm", async () => {
  const t = await testBroker();
  const root = await mysql.createConnection(t.databaseUrl);
  onTestFinished(() => root.end().then(t.stop));
  await t.putGroup("orders", "billing");
  await t.putGroup("orders", "shipping");
  let [published, flowing] = [0, true];
  const traffic = (async () => {
    while (flowing) {
      published += (await t.publish("orders", { data: 1 }, { data: 2, priority: 3 })).length;
      await t.ack(await t.pull("orders", "billing"));
    }
  })();
  const doctor = (...flags: string[]) => runCli(["doctor", "--port", "0", "--database-url", t.databaseUrl, ...flags]);
  const allAgree = [{ level: "ok", text: "Groups whose counts agree with their rows: 2 of 2." }];
  try {
    for (let round = 0; round < 3; round++) expect(await checkCounts(t.databaseUrl, false)).toEqual(allAgree);
    await t.broker.upkeep.run("ledger");
    await root.query(`UPDATE group_counts SET dead = dead + 7
      WHERE group_id = (SELECT id FROM topic_groups WHERE name = 'billing')`);
    const found = await doctor();
    expect(found.code).toBe(1);
    expect(found.stdout).toMatch(/failure .*"billing" of "orders" \(dead: 7 counted, 0 stored\).*--repair/);
    expect((await t.counts("orders", "billing")).dead).toBe(7);
    expect(await doctor("--repair")).toMatchObject({ code: 0, stdout: expect.stringContaining("Repaired the counts") });
    expect(await checkCounts(t.databaseUrl, false)).toEqual(allAgree);
  } finally {
    flowing = false;
    await traffic;
  }
  expect(await t.counts("orders", "billing")).toMatchObject({ dead: 0, pending: 0, succeeded: published });
  expect((await t.get("/audit?action=group.recount")).entries).toMatchObject([{ topic: "orders", target: "billing" }]);
});

test("the doctor frees an order key whose first message was deleted by hand, and no other", async () => {
  const t = await testBroker();
  const root = await mysql.createConnection(t.databaseUrl);
  onTestFinished(() => root.end().then(t.stop));
  await t.putGroup("orders", "billing", { onOrderedDead: "block" });
  const pulled = async () => (await t.pull("orders", "billing", { waitMs: 1000 })).map(({ data }: any) => data);
  await t.publish("orders", { data: "a1", orderKey: "a" }, { data: "b1", orderKey: "b" });
  await t.ack(await t.pull("orders", "billing"), "dead");
  await t.publish("orders", { data: "a2", orderKey: "a", priority: 3 }, { data: "a3", orderKey: "a" });
  await t.publish("orders", { data: "c1", orderKey: "c" }, { data: "c2", orderKey: "c" });
  await root.query("DELETE FROM detours WHERE state = 'dead'");
  expect(await pulled()).toEqual(["c1"]);
  expect((await checkCounts(t.databaseUrl, false))[0]).toMatchObject({
    level: "failure",
    text: expect.stringContaining("order keys that wait for a deleted message: 2"),
  });
  await checkCounts(t.databaseUrl, true);
  expect(await checkCounts(t.databaseUrl, false)).toMatchObject([{ level: "ok" }]);
  expect(await pulled()).toEqual(["a2"]);
  await t.publish("orders", { data: "b2", orderKey: "b" });
  expect(await pulled()).toEqual(["b2"]);
});

test("the doctor names a group that is locked, and repairs the others", async () => {
  const t = await testBroker({ manualUpkeep: true });
  const root = await mysql.createConnection(t.databaseUrl);
  onTestFinished(() => root.end().then(t.stop));
  for (const group of ["billing", "shipping"]) await t.putGroup("orders", group);
  await t.publish("orders", { data: 1 });
  await t.broker.upkeep.run("ledger");
  await root.query("UPDATE group_counts SET dead = dead + 7");
  await root.query("BEGIN");
  const [[billing]] = await root.query<any[]>("SELECT id FROM topic_groups WHERE name = 'billing'");
  await root.query("SELECT 1 FROM topic_groups WHERE id = ? FOR UPDATE", [billing.id]);
  expect(await checkCounts(t.databaseUrl, true)).toMatchObject([
    { level: "failure", text: expect.stringContaining('locked the group "billing"') },
    { level: "ok", text: expect.stringContaining('Repaired the counts of the group "shipping"') },
    { level: "ok" },
  ]);
});

test("the doctor does not migrate a database", async () => {
  const database = await testDatabase();
  const root = await mysql.createConnection(database.url);
  onTestFinished(() => root.end().then(database.drop));
  expect(await checkCounts(database.url, true)).toEqual([]);
  await root.query("CREATE TABLE glassmq_migrations (name VARCHAR(64) PRIMARY KEY) SELECT '0001-queue' AS name");
  expect(await checkCounts(database.url, true)).toMatchObject([{ level: "warning" }]);
  expect((await root.query("SHOW TABLES"))[0]).toHaveLength(1);
});

/** What the doctor objects to before the first start. It must leave no file behind. */
async function objections(env: Record<string, string>) {
  const folder = scratchFolder();
  const usual = { ...process.env, GLASSMQ_PORT: "0", GLASSMQ_DATA_DIR: path.join(folder, "new", "data") };
  const findings = await diagnose(readSettings({}, { ...usual, ...env }), false);
  expect(readdirSync(folder)).toEqual([]);
  return findings.filter(({ level }) => level !== "ok").map(({ level, text }) => `${level}: ${text}`);
}

test.each([
  ["a data folder below a file", { GLASSMQ_DATA_DIR: path.resolve("package.json/data") }, "cannot be written"],
  ["a data folder that is a file", { GLASSMQ_DATA_DIR: path.resolve("package.json") }, "cannot be written"],
  ["a certificate without its key", { GLASSMQ_AMQP_PORT: "0", GLASSMQ_AMQP_TLS_CERT: "a.pem" }, "GLASSMQ_AMQP_TLS_KEY"],
  ["half of single sign-on", { GLASSMQ_OIDC_CLIENT_ID: "glassmq" }, "GLASSMQ_OIDC_ISSUER"],
])("the doctor refuses %s, as a start does", async (_name, env, text) => {
  expect(await objections(env)).toEqual([expect.stringMatching(`^failure: .*${text}`)]);
});

test("the doctor only warns of a busy AMQP port", async () => {
  const holder = net.createServer();
  await once(holder.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void holder.close());
  const { port } = holder.address() as net.AddressInfo;
  expect(await objections({ GLASSMQ_HOST: "127.0.0.1", GLASSMQ_AMQP_PORT: String(port) })).toEqual([
    expect.stringMatching(/^warning: .*in use.*GLASSMQ_AMQP_PORT/),
  ]);
});

test("the doctor warns of a value that has kept its quotes, without showing it", async () => {
  expect(await objections({ GLASSMQ_TOKEN: '"a-long-enough-token-0123456789"' })).toEqual([
    expect.stringMatching(/^warning: GLASSMQ_TOKEN has quotes[^"]*$/),
  ]);
});

test("the doctor warns of a slash after the database's name", async () => {
  const database = await testDatabase();
  onTestFinished(database.drop);
  const url = new URL(database.url);
  url.pathname += "/";
  expect(await objections({ GLASSMQ_DATABASE_URL: url.href })).toContainEqual(
    expect.stringMatching(/^warning: The database URL ends in a slash, so the database is called ".*\/"/),
  );
});
