import mysql from "mysql2/promise";
import pino from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createConsoleHost } from "../../api/console-host.ts";
import type { Actor } from "../../broker/access/actor.ts";
import { START_TOKEN_ACTOR } from "../../broker/access/authenticate.ts";
import { listTroubles } from "../../broker/health/trouble-list.ts";
import { Health } from "../../contract/health.ts";
import { HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";
import { eventually, type TestBroker, TOKEN, testBroker, topicPath, unique } from "../support/broker.ts";

let t: TestBroker;
let root: mysql.Connection;
const logged: any[] = [];

beforeAll(async () => {
  const log = pino({ level: "warn" }, { write: (line) => void logged.push(JSON.parse(line)) });
  t = await testBroker({ log, manualUpkeep: true });
  root = await mysql.createConnection(t.databaseUrl);
});
afterAll(async () => {
  await root.end();
  await t.stop();
});

const publish = (topic: string, node: Pick<TestBroker, "request"> = t) =>
  node.request("POST", `${topicPath(topic)}/messages`, { data: "a-private-body" });
const readiness = async () => (await fetch(`${t.url}/readyz`)).status;
const viewer = (topics: string[] | null) => ({ name: "v", rights: ["read" as const], topics, seesBodies: false });

async function fullTopic() {
  const topic = unique();
  await t.putGroup(topic, "g", { maxLength: 1, overflow: "reject" });
  await t.publish(topic, { data: 1 });
  return topic;
}

test("refusals on all nodes are added up, logged at a bounded rate, and forgotten in time", async () => {
  const topic = await fullTopic();
  const other = await t.addNode({ log: pino({ level: "silent" }) });
  for (const node of [t, t, t, other, other]) expect((await publish(topic, node)).status).toBe(429);
  await other.broker.upkeep.run("troubles");
  await other.stop();
  const lines = () => logged.filter((line) => line.topic === topic);
  expect(lines()).toMatchObject([{ reason: "group_full", times: 1, msg: expect.stringContaining("maxLength") }]);

  const health = Health.parse(await t.get("/health"));
  expect(health.troubles).toMatchObject([{ reason: "group_full", topic, count: 5, over: false }]);
  expect(health.warnings).toContainEqual({ kind: "group_full", subject: topic, value: 5 });
  expect(await listTroubles(t.broker, viewer([topic]))).toMatchObject([{ topic, count: 5 }]);
  expect(await listTroubles(t.broker, viewer(["another"]))).toEqual([]);
  expect((await t.get("/overview")).troubles).toMatchObject([{ reason: "group_full", topic, count: 5 }]);
  expect(await readiness()).toBe(200);

  await t.advance(5 * MINUTE_MS, "troubles");
  expect(lines().map(({ times }) => times)).toEqual([1, 2]);
  expect(await listTroubles(t.broker, viewer(null))).toEqual([]);
  const later = await t.get("/health");
  expect(later.troubles).toMatchObject([{ count: 5, over: true }]);
  expect(later.warnings.map(({ kind }: any) => kind)).not.toContain("group_full");
  await t.advance(HOUR_MS, "troubles");
  expect((await t.get("/health")).troubles).toEqual([]);
});

test("a 500 is reported through every door, once in the log and without the body", async () => {
  const topic = unique();
  await t.putGroup(topic, "g");
  await t.post("/users", { name: "operator", password: "a-long-password-1", role: "operator" });
  const host = createConsoleHost(t.broker);
  const signedIn: any = await host.signIn("operator", "a-long-password-1", "127.0.0.1");
  await root.query("RENAME TABLE messages TO away");
  try {
    expect((await publish(topic)).status).toBe(500);
    await fetch(`${t.url}/openapi/produce`, {
      method: "POST",
      headers: { "xxl-mq-access-token": TOKEN },
      body: JSON.stringify({ messageList: [{ topic, data: "a-private-body", effectTime: 0 }] }),
    });
    await host.call(signedIn.value.session, "publish", {
      params: { topic },
      body: { data: "a-private-body" },
    } as never);
    expect(await listTroubles(t.broker, START_TOKEN_ACTOR)).toMatchObject([
      { reason: "internal", count: 3, detail: expect.stringContaining("ER_NO_SUCH_TABLE") },
    ]);
    await eventually(async () => (await readiness()) === 503);
  } finally {
    await root.query("RENAME TABLE away TO messages");
  }
  expect(await readiness()).toBe(200);
  expect(logged.filter(({ reason }) => reason === "internal")).toMatchObject([{ err: { code: "ER_NO_SUCH_TABLE" } }]);
  expect(JSON.stringify(logged)).not.toContain("a-private-body");
});

test("a detail that may name another's group or a channel is kept from those who may not see them", async () => {
  await t.advance(2 * HOUR_MS, "troubles");
  t.broker.troubles.report({ reason: "group_full", detail: "a group" });
  t.broker.troubles.report({ reason: "rate_limited", detail: "a channel" });
  const detailsFor = async (actor: Actor) =>
    (await listTroubles(t.broker, actor)).flatMap(({ detail }) => detail ?? []).sort();
  expect(await detailsFor(viewer(["another"]))).toEqual([]);
  expect(await detailsFor(viewer(null))).toEqual(["a group"]);
  expect(await detailsFor(START_TOKEN_ACTOR)).toEqual(["a channel", "a group"]);
});

test("a thousand topics in trouble make a short list with a true total, and leave the node ready", async () => {
  await t.advance(2 * HOUR_MS, "troubles");
  const linesBefore = logged.length;
  for (let index = 0; index < 1000; index++) {
    t.broker.troubles.report({ reason: "topic_locked", topic: `t${index}`, detail: "Its row is locked." });
  }
  const troubles = await listTroubles(t.broker, viewer(null));
  expect(troubles).toHaveLength(21);
  expect(troubles.reduce((sum, { count }) => sum + count, 0)).toBe(1000);
  expect(logged.length - linesBefore).toBe(21);
  expect(await readiness()).toBe(200);
});
