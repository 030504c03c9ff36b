import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import mysql from "mysql2/promise";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createApi } from "../../api/api.ts";
import { startBroker } from "../../broker/broker.ts";
import { RESTORE_MARKER } from "../../db/backup/restore-marker.ts";
import { backUp } from "../../server/backup/back-up.ts";
import { restore } from "../../server/backup/restore.ts";
import { checkDatabase } from "../../server/checks/check-database.ts";
import { drain } from "../../server/drain.ts";
import { readSettings } from "../../server/settings.ts";
import { httpApi, type TestBroker, testBroker, unique } from "../support/broker.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

const folder = suiteFolder();
const file = path.join(folder, "queue backup.gz");
const BODIES = ["it's \\ 订单🙂\u2028", "x".repeat(300_000), "last"];
let t: TestBroker;
let root: mysql.Connection;
let ids: string[];
let heldReceipt: string;
let contents: Record<string, unknown>;

const at = (databaseUrl: string) => readSettings({ databaseUrl }, {});
const rowsOf = async (sql: string) => (await root.query(sql))[0] as any[];

async function contentsOf(database: string) {
  const tables = await rowsOf(`SHOW FULL TABLES FROM ${database} WHERE table_type = 'BASE TABLE'`);
  const all: Record<string, unknown> = {};
  for (const name of tables.map((row) => String(Object.values(row)[0])).filter((table) => table !== "nodes")) {
    all[name] = JSON.stringify(await rowsOf(`SELECT * FROM ${database}.${name}`));
  }
  return all;
}

/** The manual's account: all rights on one database, which does not exist yet. */
async function newTarget() {
  const url = new URL(t.databaseUrl);
  const name = unique("restored");
  [url.username, url.password, url.pathname] = [name, "Plain-password-1", `/${name}`];
  const account = `${name}@'127.0.0.1'`;
  await root.query(`CREATE USER ${account} IDENTIFIED BY '${url.password}'; GRANT ALL ON ${name}.* TO ${account}`);
  onTestFinished(async () => void (await root.query(`DROP USER ${account}; DROP DATABASE IF EXISTS ${name}`)));
  return { name, url: url.href };
}

beforeAll(async () => {
  t = await testBroker({ manualUpkeep: true });
  root = await mysql.createConnection({
    uri: t.databaseUrl,
    multipleStatements: true,
    bigNumberStrings: true,
    supportBigNumbers: true,
  });
  await root.query(`CREATE TABLE added_later (id BIGINT PRIMARY KEY, bytes BLOB, share DOUBLE, note TEXT, twice BIGINT AS (id DIV 2));
    INSERT INTO added_later (id, bytes, share, note) VALUES (9007199254740993, X'00FF275C', 0.1e0 + 0.2e0, ''), (0, '', NULL, NULL)`);
  await t.putGroup("orders", "g");
  ids = await t.publish("orders", ...BODIES.map((data) => ({ data })));
  heldReceipt = (await t.pull("orders", "g", { max: 1, leaseMs: 600_000 }))[0].receipt;
  await backUp(at(t.databaseUrl), file);
  contents = await contentsOf(new URL(t.databaseUrl).pathname.slice(1));
});
afterAll(async () => {
  await root.end();
  await t.stop();
});

test("a backup opens whole under another name and a limited account, and no id comes again", async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const [lostId] = await t.publish("orders", { data: "after the backup" });
  const lostRelease = await t.post("/releases", { name: "after the backup" });
  const target = await newTarget();
  await restore(at(target.url), file, false);
  expect(await contentsOf(target.name)).toEqual(contents);
  expect(await rowsOf(`SELECT id FROM ${target.name}.deliveries ORDER BY id`)).toEqual(ids.map((id) => ({ id })));

  const broker = await startBroker({ ...t.broker.options, databaseUrl: target.url });
  const app = createApi(broker);
  try {
    const api = httpApi(await app.listen({ host: "127.0.0.1", port: 0 }));
    await expect(restore(at(target.url), file, true)).rejects.toThrow("in use by a node");
    const [newId] = await api.publish("orders", { data: "after the restore" });
    expect(Number(newId)).toBeGreaterThan(Number(lostId));
    expect(newId).toMatch(/^\d{1,15}$/);
    expect(Number((await api.post("/releases", { name: "new" })).id)).toBeGreaterThan(Number(lostRelease.id));
    const pulled = await api.pull("orders", "g");
    expect(pulled.map(({ data }) => data)).toEqual([...BODIES.slice(1), "after the restore"]);
    expect(await api.ack([{ ...pulled[0], receipt: heldReceipt }, ...pulled])).toEqual(Array(4).fill("ok"));
  } finally {
    await drain(app);
    await broker.stop();
  }

  await expect(restore(at(target.url), file, false)).rejects.toThrow("add --replace");
  await root.query(`CREATE TABLE ${target.name}.${RESTORE_MARKER} (id INT PRIMARY KEY)`);
  expect(await checkDatabase(target.url, at(target.url), true)).toContainEqual({
    level: "failure",
    text: expect.stringContaining("run glassmq restore again"),
  });
  await restore(at(target.url), file, false);
  expect(await contentsOf(target.name)).toEqual(contents);
});

test("a file that is not a whole backup is refused before the database is touched", async () => {
  const target = await newTarget();
  const whole = readFileSync(file);
  const text = gunzipSync(whole).toString();
  const flipped = Buffer.from(whole);
  flipped[whole.length - 6]! ^= 1;
  for (const [bytes, complaint] of [
    [whole.subarray(0, -200), "damaged"],
    [flipped, "damaged"],
    [gzipSync(text.slice(0, text.lastIndexOf("{"))), "cut short"],
    [gzipSync(text.replace('"migrations":[', '"migrations":["9999-future",')), "A newer GlassMQ"],
    ["-- MariaDB dump 10.19\n", "An SQL dump is loaded with mariadb"],
    ["", "not a file that glassmq backup wrote"],
  ] as const) {
    writeFileSync(path.join(folder, "bad"), bytes);
    await expect(restore(at(target.url), path.join(folder, "bad"), true)).rejects.toThrow(complaint);
  }
  await expect(restore(at(target.url), path.join(folder, "absent"), true)).rejects.toThrow("cannot be read (ENOENT)");
  execFileSync("mkfifo", [path.join(folder, "pipe")]);
  await expect(restore(at(target.url), path.join(folder, "pipe"), true)).rejects.toThrow("not a regular file");
  expect(await rowsOf(`SHOW DATABASES LIKE '${target.name}'`)).toEqual([]);
});

test("another application's table of the same name is never replaced", async () => {
  const { name, url } = await newTarget();
  await root.query(`CREATE DATABASE ${name}; CREATE TABLE ${name}.users AS SELECT 7 AS id`);
  await expect(restore(at(url), file, true)).rejects.toThrow(/not GlassMQ's.* tables users\./);
  expect(await rowsOf(`SELECT id FROM ${name}.users`)).toEqual([{ id: 7 }]);
});

test("a backup that fails says why, and leaves the earlier file as it was", async () => {
  const [before, target] = [readFileSync(file), await newTarget()];
  await expect(backUp(at(target.url), file)).rejects.toThrow(`There is no database ${target.name}`);
  await root.query(`CREATE DATABASE ${target.name}`);
  await expect(backUp(at(target.url), file)).rejects.toThrow("not GlassMQ's");
  await expect(backUp(at(t.databaseUrl), path.join(folder, "no/such"))).rejects.toThrow("cannot be written (ENOENT)");
  await expect(backUp(at(t.databaseUrl), folder)).rejects.toThrow("is not a file");
  expect(readFileSync(file).equals(before)).toBe(true);
  expect(readdirSync(folder).filter((name) => name.includes("partial"))).toEqual([]);
});

test("a node whose database goes back in time under it gives out no id again", async () => {
  await t.broker.presence.beat();
  const [lostId] = await t.publish("other", { data: 1 });
  await root.query(`DELETE FROM messages WHERE id = ${lostId}; DELETE FROM unrouted WHERE message_id = ${lostId};
    ALTER TABLE messages AUTO_INCREMENT = 1; UPDATE nodes SET seen_at = seen_at - 5000`);
  await t.broker.presence.beat();
  expect(Number((await t.publish("other", { data: 2 }))[0])).toBeGreaterThan(Number(lostId));
});
