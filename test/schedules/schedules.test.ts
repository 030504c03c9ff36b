import mysql from "mysql2/promise";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { tokenWith } from "../access/support.ts";
import { httpApi, testBroker, topicPath, unique } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";

const broker = await testBroker({ manualUpkeep: true });
afterAll(broker.stop);

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const { clock } = broker.broker;
const pass = (ms: number) => broker.advance(ms, "schedules");

/** A schedule on a topic of its own, made one second past a full hour. */
async function schedule(fields: object, groupSettings: object = {}) {
  await pass(HOUR - (clock.now() % HOUR) + SECOND);
  const start = Math.floor(clock.now() / HOUR) * HOUR;
  const topic = unique();
  const path = `${topicPath(topic)}/schedules/report`;
  await broker.putGroup(topic, "worker", groupSettings);
  const created = await broker.put(path, { message: { data: "go" }, ...fields });
  onTestFinished(async () => void (await broker.request("DELETE", path)));
  /** Takes what has been published, as the time of each tick since the full hour. */
  const ticks = async () =>
    (await broker.pull(topic, "worker", { autoAck: true })).map(
      ({ headers }) => Date.parse(headers["glassmq-scheduled-at"]) - start,
    );
  return { topic, path, created, start, ticks };
}

test("a tick publishes the message exactly as it was sent, and the schedule shows how the run ended", async () => {
  const { topic, path, created, start } = await schedule({
    cron: " 0  * * * *",
    timeZone: "Asia/Kolkata",
    message: { data: { n: 1 } },
  });
  const nextAt = new Date(start + 30 * MINUTE).toISOString();
  expect(created).toMatchObject({
    cron: "0 * * * *",
    message: { data: { n: 1 } },
    paused: false,
    catchUp: "last",
    nextAt,
  });
  await broker.put(path, '{"message": {"data": {"id": 9007199254740993}, "key": 7, "priority": 3}}');
  await broker.put(path, await broker.get(path));

  await pass(29 * MINUTE);
  expect(await broker.pull(topic, "worker")).toEqual([]);
  await pass(MINUTE);
  const deliveries = await broker.pull(topic, "worker");
  const fields = { data: '{"id": 9007199254740993}', contentType: "application/json", key: "7", priority: 3 };
  expect(deliveries).toMatchObject([{ ...fields, headers: { "glassmq-schedule": "report" } }]);
  await broker.ack(deliveries, "dead");
  expect((await broker.get(`${topicPath(topic)}/schedules`)).schedules).toMatchObject([
    { name: "report", runs: [{ at: nextAt, messageId: deliveries[0].id, by: null, outcome: "dead" }] },
  ]);
});

test("three nodes that race publish each tick once, also the late ones", async () => {
  const nodes = [broker, await broker.addNode(), await broker.addNode()];
  const { ticks } = await schedule({ cron: "*/2 * * * * *" });
  for (let round = 0; round < 6; round++) {
    await Promise.all(nodes.map((node) => node.broker.upkeep.run("schedules")));
    clock.advance(5 * SECOND);
  }
  const published = await ticks();
  expect(published.length).toBeGreaterThanOrEqual(12);
  expect(published).toEqual(published.map((_, index) => published[0]! + index * 2 * SECOND));
});

test.each([
  [undefined, [50]],
  ["all", Array.from({ length: 50 }, (_, index) => index + 1)],
  ["none", []],
])("after downtime, catchUp %s publishes its share of the missed ticks, and then goes on", async (catchUp, minutes) => {
  const { ticks } = await schedule({ cron: "* * * * *", catchUp });
  await pass(50.5 * MINUTE);
  expect(await ticks()).toEqual(minutes.map((minute) => minute * MINUTE));
  for (let step = 0; step < 4; step++) await pass(10 * SECOND);
  expect(await ticks()).toEqual([51 * MINUTE]);
});

test("a restart of a few seconds is downtime too", async () => {
  const { ticks } = await schedule({ cron: "*/2 * * * * *" });
  clock.advance(10 * SECOND);
  await (await broker.addNode()).broker.upkeep.run("schedules");
  const [first] = await ticks();
  expect(first).toBeGreaterThanOrEqual(10 * SECOND);
});

test("a PUT that keeps the times skips no due tick, a pause skips all, and Run now moves nothing", async () => {
  const { path, ticks } = await schedule({ cron: "0 * * * *" });
  clock.advance(HOUR);
  await broker.put(path, { cron: "0 * * * *", message: { data: "changed" } });
  await pass(0);
  expect(await ticks()).toEqual([HOUR]);

  expect(await broker.put(path, { paused: true })).toMatchObject({ nextAt: null });
  await pass(3 * HOUR);
  const { nextAt } = await broker.put(path, { paused: null });
  await pass(0);
  expect(await ticks()).toEqual([]);
  const { id } = await broker.post(`${path}/run`);
  expect(await broker.get(path)).toMatchObject({ nextAt, runs: [{ messageId: id, outcome: "pending" }, { by: null }] });
});

test("a tick that a full group refuses is kept, says why, and is published when there is room", async () => {
  const { topic, path, ticks } = await schedule(
    { cron: "* * * * *", catchUp: "all" },
    { maxLength: 1, overflow: "reject" },
  );
  await pass(2 * MINUTE);
  expect((await broker.get(path)).error).toContain("maxLength");
  expect(await ticks()).toEqual([MINUTE]);
  await pass(3 * SECOND);
  expect(await ticks()).toEqual([2 * MINUTE]);
  expect((await broker.get(`${topicPath(topic)}/schedules/report`)).error).toBeNull();
});

async function lockTopic(topic: string) {
  const connection = await mysql.createConnection(broker.databaseUrl);
  onTestFinished(() => connection.end());
  await connection.query("BEGIN");
  await connection.query("SELECT 1 FROM topics WHERE name = ? AND live = 1 FOR UPDATE", [topic]);
  return connection;
}

test("a node that has just started misses none of the ticks that a full group has held up", async () => {
  const { topic, path, ticks } = await schedule(
    { cron: "*/10 * * * * *", catchUp: "none" },
    { maxLength: 1, overflow: "reject" },
  );
  for (let step = 0; step < 4; step++) await pass(10 * SECOND);
  await broker.put(path, { message: { data: "changed" } });
  await broker.putGroup(topic, "worker", { maxLength: null });
  clock.advance(3 * SECOND);
  await (await broker.addNode()).broker.upkeep.run("schedules");
  expect(await ticks()).toEqual([10, 20, 30, 40].map((seconds) => seconds * SECOND));
});

test("ticks that a locked topic has held up are not missed, and those of the downtime before it are", async () => {
  const { topic, ticks } = await schedule({ cron: "*/10 * * * * *", catchUp: "none" });
  const connection = await lockTopic(topic);
  for (const seconds of [20, 10, 10, 4]) await pass(seconds * SECOND);
  await connection.query("COMMIT");
  clock.advance(SECOND);
  await (await broker.addNode()).broker.upkeep.run("schedules");
  expect(await ticks()).toEqual([30 * SECOND, 40 * SECOND]);
});

test("a lock that holds ticks up is a trouble once it has lasted a second", async () => {
  const { topic } = await schedule({ cron: "*/10 * * * * *" });
  const reported = async () => (await broker.get("/health")).troubles.filter((one: any) => one.topic === topic);
  const connection = await lockTopic(topic);
  await pass(10 * SECOND);
  expect(await reported()).toEqual([]);
  await pass(2 * SECOND);
  await connection.query("COMMIT");
  expect(await reported()).toMatchObject([{ reason: "topic_locked", detail: expect.stringContaining("schedules") }]);
});

test("so is a lock on a schedule's own row, whose ticks follow once it is gone", async () => {
  const { topic, ticks } = await schedule({ cron: "*/10 * * * * *" });
  const reported = async () => (await broker.get("/health")).troubles.filter((one: any) => one.topic === topic);
  const dba = await otherSession(broker.databaseUrl);
  await dba.query("SELECT 1 FROM schedules ORDER BY id DESC LIMIT 1 FOR UPDATE");
  for (const ms of [10 * SECOND, 200]) await pass(ms);
  expect(await reported()).toEqual([]);
  await pass(2 * SECOND);
  expect(await reported()).toMatchObject([{ reason: "topic_locked" }]);
  await dba.rollback();
  await pass(SECOND);
  expect(await ticks()).toEqual([10 * SECOND]);
});

test("a locked topic holds up only its own schedules, and a deleted topic takes them with it", async () => {
  const [locked, deleted, free] = [
    await schedule({ cron: "0 * * * *" }),
    await schedule({ cron: "0 * * * *" }),
    await schedule({ cron: "0 * * * *" }),
  ];
  await locked.ticks();
  await broker.delete(`${topicPath(deleted.topic)}?force=true`);
  await broker.putGroup(deleted.topic, "worker");
  const connection = await lockTopic(locked.topic);
  await pass(HOUR);
  await connection.query("COMMIT");
  expect([await free.ticks(), await deleted.ticks(), await locked.ticks()]).toEqual([[HOUR], [], []]);
  await pass(SECOND);
  expect(await locked.ticks()).toEqual([3 * HOUR]);
  expect((await connection.query("SELECT COUNT(*) AS count FROM schedules"))[0]).toEqual([{ count: 2 }]);
});

test("the message's body is shown only to those who may read bodies", async () => {
  const { path } = await schedule({ cron: "0 * * * *", message: { data: "secret", key: "k" } });
  for (const { token } of [
    await tokenWith(broker, ["publish"]),
    await tokenWith(broker, ["read"], { seesBodies: false }),
  ]) {
    const { message, bodyOmitted } = await httpApi(broker.url, token).get(path);
    expect([message, bodyOmitted]).toEqual([{ key: "k" }, true]);
  }
});

test.each([
  [{ cron: "* * * *" }, "must have 5 fields"],
  [{ cron: "0 0 0 * * * 2030" }, "must have 5 fields"],
  [{ cron: "0 12 * * ? *" }, "if its last field is a year"],
  [{ cron: "61 * * * *" }, "Invalid value for minute: 61"],
  [{ cron: "0 0 30 2 *" }, "never comes"],
  [{ cron: undefined }, 'needs \\"cron\\" and \\"message\\"'],
  [{ timeZone: "Asia/Beijing" }, "name of a time zone"],
  [{ timeZone: "CST" }, "name of a time zone"],
  [{ message: "go" }, "message"],
  [{ message: { data: 1, dedupKey: "a" } }, "count as duplicates"],
  [{ message: { dataBase64: "%" } }, "not Base64"],
  [{ message: { data: "x".repeat(70_000) } }, "over the limit"],
])("bad schedule %# is refused with its cause", async (fields, cause) => {
  await broker.put("/topics/refusals");
  const { status, text } = await broker.request("PUT", "/topics/refusals/schedules/a", {
    cron: "* * * * *",
    message: { data: 1 },
    ...fields,
  });
  expect([Math.floor(status / 100), text]).toEqual([4, expect.stringContaining(cause)]);
});

test("a token can follow its own run without its body, whose headers can be published again at their limit", async () => {
  const headers = Object.fromEntries(Array.from({ length: 64 }, (_, index) => [`h${index}`, "v"]));
  const { topic, path } = await schedule({ cron: "@daily", message: { data: "go", headers } });
  const publisher = await tokenWith(broker, ["publish"]);
  const run = await publisher.get(`/messages/${(await publisher.post(`${path}/run`)).id}`);
  expect(Object.keys(run.headers)).toHaveLength(66);
  expect([run.data, run.bodyOmitted]).toEqual([undefined, "forbidden"]);
  expect(await broker.publish(topic, { data: "again", headers: run.headers })).toHaveLength(1);
});
