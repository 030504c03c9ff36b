import type { GetMessage } from "amqplib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { eventually } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, openTopic } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

const toQueue = { data: "x", key: "k", exchange: "", routingKey: "q" };

test("a cancel is too late for what a queue has handled, and leaves its dedupKey used", async () => {
  const { topic, path, channel } = await openTopic(mq, ["q"]);
  const message = { ...toQueue, dedupKey: "d" };
  await mq.publish(topic, message);
  channel.ack((await eventually(() => channel.get("q"))) as GetMessage);
  await eventually(async () => (await mq.counts(topic, "q")).processing === 0);
  expect(await mq.post(`${path}/cancel`, { key: "k", freeDedupKey: true })).toEqual({ cancelled: 0, tooLate: 1 });
  expect((await mq.post(`${path}/messages`, message)).messages[0].duplicate).toBe(true);
});

test("a reschedule moves nothing that was cancelled in its queue", async () => {
  const { topic, path } = await openTopic(mq, ["q"]);
  const [id] = await mq.publish(topic, { ...toQueue, delayMs: 60_000 });
  await mq.post(`/messages/${id}/cancel`, {});
  expect(await mq.post(`${path}/reschedule`, { key: "k", delayMs: 1 })).toEqual({ rescheduled: 0, tooLate: 0 });
});

test("a queue's delivery and a message that waits for the first group are both counted", async () => {
  const { topic, path } = await openTopic(mq, ["q"]);
  await mq.publish(topic, { ...toQueue, delayMs: 60_000 }, { data: "plain", key: "k", delayMs: 60_000 });
  expect(await mq.post(`${path}/reschedule`, { key: "k", delayMs: 90_000 })).toEqual({ rescheduled: 2, tooLate: 0 });
  expect(await mq.post(`${path}/cancel`, { key: "k" })).toEqual({ cancelled: 2, tooLate: 0 });
});

test("a rescheduled message does not store its AMQP headers twice", async () => {
  const { topic, path } = await openTopic(mq, ["q"]);
  const [id] = await mq.publish(topic, { ...toQueue, delayMs: 60_000, headers: { a: "1" }, properties: {} });
  await mq.post(`${path}/reschedule`, { key: "k", delayMs: 90_000 });
  const [row] = await mq.broker.db.query<{ fields: string }>(sql`SELECT fields FROM messages WHERE id = ${Number(id)}`);
  expect(JSON.parse(row!.fields)).not.toHaveProperty("headers");
  expect((await mq.get(`/messages/${id}`)).headers).toEqual({ a: "1" });
});
