import mysql from "mysql2/promise";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { START_TOKEN_ACTOR } from "../../broker/access/authenticate.ts";
import { startBroker } from "../../broker/broker.ts";
import { getHealth } from "../../broker/health/health.ts";
import { warningsOf } from "../../broker/health/warnings.ts";
import { Health } from "../../contract/health.ts";
import { saveNode } from "../../db/queue/nodes.ts";
import { sql } from "../../db/sql.ts";
import { eventually, type TestBroker, TOKEN, testBroker, unique } from "../support/broker.ts";

let t: TestBroker;
let root: mysql.Connection;

beforeAll(async () => {
  t = await testBroker();
  root = await mysql.createConnection(t.databaseUrl);
});
afterAll(async () => {
  await root.end();
  await t.stop();
});

test("health lists nodes, settings, tables and upkeep, and warns of a silent or skewed node", async () => {
  const now = t.broker.clock.now();
  const node = { pid: 7, startedAt: now, clockSkewMs: 0 };
  await saveNode(t.broker.db, { ...node, id: "a", host: "crashed", seenAt: now - 120_000 });
  await saveNode(t.broker.db, { ...node, id: "b", host: "late", seenAt: now + 60_000, clockSkewMs: -600_000 });
  const health = Health.parse(await t.get("/health"));
  expect(health.nodes.filter(({ answering }) => answering)).toMatchObject([{ pid: process.pid, live: true }]);
  expect(health.settings.innodb_flush_log_at_trx_commit).toMatch(/^\d$/);
  expect(health.tables.find(({ name }) => name === "messages")?.indexBytes).toBeGreaterThan(0);
  expect(health.upkeep.map(({ name }) => name)).toContain("heartbeat");
  expect(health.historyLength).toBeTypeOf("number");
  expect(health.warnings).toContainEqual({ kind: "silent_node", subject: "crashed (7)", value: expect.any(Number) });
  expect(health.warnings).toContainEqual({ kind: "clock_skew", subject: "late (7)", value: -600_000 });
});

test("a transaction that another program holds open is listed with its age", async () => {
  const begun = Date.now();
  await root.query("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  const { openMs } = await eventually(async () => {
    // InnoDB renews this list only after 100 ms in which nobody has read it.
    await root.query("DO SLEEP(0.3)");
    return (await t.get("/health")).oldestTransactions.find(({ connectionId }: any) => connectionId === root.threadId);
  });
  expect(openMs).toBeLessThanOrEqual(Date.now() - begun + 1000);
  await root.query("ROLLBACK");
});

/** A node whose database user has rights on this database alone. */
async function nodeWithOwnUser() {
  const url = new URL(t.databaseUrl);
  [url.username, url.password] = [unique("u"), "Plain-password-1"];
  const account = `'${url.username}'@'127.0.0.1'`;
  await root.query(`CREATE USER ${account} IDENTIFIED BY '${url.password}'`);
  await root.query(`GRANT ALL ON ${url.pathname.slice(1)}.* TO ${account}`);
  const broker = await startBroker({ ...t.broker.options, databaseUrl: url.href, manualUpkeep: true });
  onTestFinished(async () => {
    await broker.stop();
    await root.query(`DROP USER ${account}`);
  });
  return { broker, account, user: url.username };
}

test("without the PROCESS privilege it says that transactions are unknown, and tells the rest", async () => {
  const { broker } = await nodeWithOwnUser();
  const health = await getHealth(broker, START_TOKEN_ACTOR);
  expect(health.oldestTransactions).toBeNull();
  expect(health.tables.length).toBeGreaterThan(10);
});

test("a database password that was changed under a running node is named as the cause", async () => {
  const { broker, account, user } = await nodeWithOwnUser();
  await root.query(`ALTER USER ${account} IDENTIFIED BY 'Another-password-2'`);
  const [sessions] = await root.query<any[]>("SELECT id FROM information_schema.processlist WHERE user = ?", [user]);
  // The node closes its other connections once it has lost one.
  await Promise.allSettled(sessions.map(({ id }) => root.query(`KILL ${id}`)));
  await expect.poll(() => broker.db.query(sql`SELECT 1`).catch(String)).toContain("ER_ACCESS_DENIED_ERROR");
});

test("each threat to the queue has its warning, and a sound set-up has none", () => {
  const transaction = { connectionId: 9, user: "report", host: null };
  const sound = {
    troubles: [],
    nodes: [],
    tables: [],
    settings: { innodb_flush_log_at_trx_commit: "1", log_bin: "OFF", sync_binlog: "0" },
    oldestTransactions: [{ ...transaction, openMs: 59_000 }],
    historyLength: 99_999,
    upkeep: [{ name: "timers", lagMs: 59_000, lastError: null }],
  };
  expect(warningsOf(sound)).toEqual([]);
  const warnings = warningsOf({
    ...sound,
    settings: { innodb_flush_log_at_trx_commit: "2", log_bin: "ON", sync_binlog: "0" },
    oldestTransactions: [{ ...transaction, openMs: 60_000 }],
    historyLength: 100_000,
    upkeep: [
      { name: "timers", lagMs: 60_000, lastError: null },
      { name: "retention", lagMs: 0, lastError: "It broke." },
    ],
  });
  expect(warnings.map(({ kind, subject }) => `${kind} ${subject}`)).toEqual([
    "not_durable innodb_flush_log_at_trx_commit",
    "binlog_not_synced sync_binlog",
    "long_transaction 9",
    "long_history InnoDB",
    "upkeep_behind timers",
    "upkeep_failing retention",
  ]);
});

test("/metrics has each group's backlog, rates, failures and latency, and upkeep lag", async () => {
  const topic = "billing:eu.订单";
  await t.putGroup(topic, "g");
  await t.publish(topic, ...Array(10).fill({ data: "x" }));
  await t.ack(await t.pull(topic, "g", { max: 3 }));
  await t.ack(await t.pull(topic, "g", { max: 1 }), "dead", { error: "boom", pauseMs: 600_000 });
  const labels = `topic="${topic}",group="g"`;
  const lines = await eventually(async () => {
    const response = await fetch(`${t.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } });
    expect(response.headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
    const all = (await response.text()).split("\n");
    expect(all).toContain(`glassmq_failure_ratio{${labels}} 0.25`);
    return all;
  });
  expect(lines).toEqual(expect.arrayContaining([`glassmq_held{${labels}} 1`, `glassmq_paused{${labels}} 0`]));
  expect(lines).toContain(`glassmq_backlog{${labels}} 6`);
  expect(lines).toContain(`glassmq_deliveries{${labels},state="succeeded"} 3`);
  expect(lines).toContain(`glassmq_recent_dead_letters{${labels}} 1`);
  for (const start of [
    "in_per_second{",
    "handler_p99_seconds{",
    "oldest_pending_seconds{",
    'upkeep_lag_seconds{task="consumers"',
    'upkeep_lag_seconds{task="attendance"',
  ]) {
    expect(lines.find((line) => line.startsWith(`glassmq_${start}`))).toMatch(/} [\d.]+$/);
  }
});
