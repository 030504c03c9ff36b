import { expect, test } from "vitest";
import { lockDeliveries } from "../../db/queue/find-deliveries.ts";
import { topicPath, unique } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { bodies, only, sharedBroker } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true, clock: new StoppedClock() });
const reschedule = (topic: string, body: object, headers?: Record<string, string>) =>
  mq.post(`${topicPath(topic)}/reschedule`, body, headers);
const publishOne = async (topic: string, message: object) =>
  (await mq.post(`${topicPath(topic)}/messages`, message)).messages[0];

test("a timer moves in every group, with its TTL, and fires once at the new time", async () => {
  const topic = await mq.topicWith();
  await mq.putGroup(topic, "h", {});
  const [id] = await mq.publish(
    topic,
    { data: "timer", key: 1001, delayMs: 1000, ttlMs: 500 },
    { data: "now", key: 1001 },
  );
  expect(await reschedule(topic, { key: 1001, delayMs: 5000 })).toEqual({ rescheduled: 2, tooLate: 2 });
  await mq.ack(await mq.pull(topic, "g"));
  await mq.advance(4999);
  expect(await mq.pull(topic, "g")).toEqual([]);
  await mq.advance(1);
  expect(await mq.pull(topic, "g")).toMatchObject([
    { data: "timer", deliverAt: new Date(mq.broker.clock.now()).toISOString() },
  ]);
  expect((await mq.get(`/messages/${id}`)).deliveries[0].history[1]).toMatchObject({
    event: "rescheduled",
    by: "admin-token",
  });
  expect(await reschedule(topic, { key: 1001, delayMs: 1 })).toEqual({ rescheduled: 0, tooLate: 4 });
});

test("a timer can be brought forward, also before its topic has a group", async () => {
  const topic = unique();
  await mq.publish(topic, { data: "timer", key: "k", delayMs: 600_000 });
  expect(await reschedule(topic, { key: "k", deliverAt: "2020-01-01T00:00:00Z" })).toEqual({
    rescheduled: 1,
    tooLate: 0,
  });
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["timer"]);
});

test.each([{}, { delayMs: 1, deliverAt: "2030-01-01T00:00:00Z" }, { deliverAt: "9000-01-01T00:00:00Z" }])(
  "%j is refused",
  async (time) => {
    expect(
      (await mq.request("POST", `${topicPath(await mq.topicWith())}/reschedule`, { key: "k", ...time })).status,
    ).toBe(400);
  },
);

test("a repeated cancel or reschedule gets its first answer, and leaves a newer timer alone", async () => {
  const topic = await mq.topicWith();
  const timer = { data: "timer", key: "k", delayMs: 1000 };
  const calls = () => [
    () => reschedule(topic, { key: "k", delayMs: 9000 }, { "idempotency-key": "move" }),
    () => mq.post(`${topicPath(topic)}/cancel`, { key: "k" }, { "idempotency-key": "cancel" }),
  ];
  for (let round = 0; round < 2; round++) {
    await mq.publish(topic, timer);
    const [move, cancel] = calls();
    expect([await move!(), await cancel!()]).toEqual([
      { rescheduled: 1, tooLate: 0 },
      { cancelled: 1, tooLate: 0 },
    ]);
  }
  await mq.advance(1000);
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1, cancelled: 1 }));
  for (const key of ["move", "long".repeat(100)]) {
    const other = await mq.request("POST", `${topicPath(topic)}/cancel`, { key: "x" }, { "idempotency-key": key });
    expect(other.body).toEqual({ cancelled: 0, tooLate: 0 });
  }
});

test("a duplicate says that its first message was cancelled or deleted, and cancel frees the key on request", async () => {
  const topic = await mq.topicWith();
  const timer = { data: "timer", key: "k", dedupKey: "d", delayMs: 1000 };
  const { id } = await publishOne(topic, timer);
  expect(await publishOne(topic, timer)).toEqual({ id, duplicate: true, groups: 1 });
  await mq.post(`${topicPath(topic)}/cancel`, { key: "k" });
  expect(await publishOne(topic, timer)).toEqual({ id, duplicate: true, groups: 1, cancelled: true });

  await mq.post(`${topicPath(topic)}/cancel`, { key: "k", freeDedupKey: true });
  const second = await publishOne(topic, timer);
  expect(second.duplicate).toBe(false);
  await mq.advance(1000);
  await mq.ack(await mq.pull(topic, "g"));
  // It has run, so its key stays used.
  await mq.post(`${topicPath(topic)}/cancel`, { key: "k", freeDedupKey: true });
  await mq.post(`/messages/${second.id}/delete`);
  expect(await publishOne(topic, timer)).toEqual({ id: second.id, duplicate: true, groups: 1, deleted: true });
});

test("a cancelled timer stays cancelled in a group that catches up with it later", async () => {
  const topic = await mq.topicWith();
  await publishOne(topic, { data: "timer", key: "k", delayMs: 1000 });
  await mq.post(`${topicPath(topic)}/cancel`, { key: "k" });
  await mq.putGroup(topic, "later", { from: "earliest" });
  await mq.advance(1000);
  expect(await mq.counts(topic, "later")).toEqual(only({ cancelled: 1 }));
});

test("a duplicate is called cancelled by the groups that there are now", async () => {
  const topic = unique();
  const timer = { data: "timer", dedupKey: "d", delayMs: 1000 };
  const { id } = await publishOne(topic, timer);
  for (const group of ["a", "b"]) await mq.putGroup(topic, group, { from: "earliest" });
  await mq.post(`/messages/${id}/cancel`, { group: "a" });
  expect((await publishOne(topic, timer)).cancelled).toBeUndefined();
  await mq.delete(`${topicPath(topic)}/groups/b?force=true`);
  expect((await publishOne(topic, timer)).cancelled).toBe(true);
});

const CONFLICT = { status: 409, body: { code: "idempotency_conflict" } };

test.each([
  ["cancel", "messages", { status: 201 }],
  ["reschedule", "messages", CONFLICT],
  ["messages", "cancel", { status: 200, body: { cancelled: 1 } }],
  ["messages", "reschedule", CONFLICT],
])("the Idempotency-Key of a POST to %s, used again at %s, gets %j", async (first, second, answer) => {
  const topic = await mq.topicWith();
  const sent: Record<string, object> = {
    messages: { data: "x", key: "k" },
    cancel: { key: "k" },
    reschedule: { key: "k", delayMs: 1 },
  };
  const post = (verb: string) =>
    mq.request("POST", `${topicPath(topic)}/${verb}`, sent[verb], { "idempotency-key": "same" });
  expect((await post(first)).status).toBeLessThan(300);
  expect(await post(second)).toMatchObject(answer);
});

test("a time too far ahead is refused with its field and rule", async () => {
  const body = { key: "k", deliverAt: "9000-01-01T00:00:00Z" };
  expect((await mq.request("POST", `${topicPath(await mq.topicWith())}/reschedule`, body)).body).toMatchObject({
    field: "deliverAt",
    rule: "too_far_ahead",
  });
});

test.each([
  ["into", 1000, "pending"],
  ["out of", 0, "scheduled"],
] as const)("a cancel finds a delivery that moves %s its sub-queue meanwhile", async (_, delayMs, state) => {
  const topic = await mq.topicWith();
  const [id] = await mq.publish(topic, { data: "x", key: "k", priority: 5, delayMs });
  const { engine } = mq.broker;
  const { group } = await engine.catalog.group(topic, "g");
  const observer = await otherSession(mq.databaseUrl);
  let cancelled: Promise<unknown> | undefined;
  await engine.transact(async (t) => {
    const [before] = await lockDeliveries(t.tx, [{ groupId: group.id, messageId: Number(id) }]);
    cancelled = mq.post(`${topicPath(topic)}/cancel`, { key: "k" });
    await observer.untilSomeoneWaits();
    t.move(before!, { ...before!, state, changedAt: t.now + 1 });
  });
  expect(await cancelled).toEqual({ cancelled: 1, tooLate: 0 });
  expect(await mq.counts(topic, "g")).toEqual(only({ cancelled: 1 }));
});

test("an operator's retry of a scheduled delivery kills nothing in a full group, and the next publish does", async () => {
  const topic = await mq.topicWith({ maxLength: 1 });
  const [, id] = await mq.publish(topic, { data: "old" }, { data: "timer", delayMs: 60_000 });
  await mq.post(`/messages/${id}/retry`, {});
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 2 }));
  await mq.publish(topic, { data: "new" });
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1, dead: 2 }));
});
