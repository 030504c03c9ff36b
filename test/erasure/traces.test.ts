import pino from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { sql } from "../../db/sql.ts";
import { type MockHook, mockHook } from "../alerts/mock-hook.ts";
import { type AmqpBroker, amqpBroker, connect } from "../amqp/support.ts";
import { only } from "../queue/support.ts";
import { eventually, groupPath, topicPath, unique } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { columnsHolding, erase } from "./support.ts";

let mq: AmqpBroker;
let hook: MockHook;
const logged: string[] = [];
beforeAll(async () => {
  const log = pino({ level: "debug" }, { write: (line) => void logged.push(line) });
  hook = await mockHook();
  mq = await amqpBroker({ clock: new StoppedClock(), manualUpkeep: true, log });
});
afterAll(() => Promise.all([mq.stop(), hook.close()]));

const PLACES = `alert_incidents.evidence alert_notices.incident audit_log.detail audit_log.target detours.fair_key
  detours.order_key error_notes.note error_samples.sample error_samples.title fresh.order_key history.error
  leases.items ledger.activity message_keys.message_key messages.body messages.fields messages.large_body
  messages.message_key operations.filter order_keys.order_key outputs.json prioritized.fair_key
  publish_keys.publish_key release_groups.comparison schedules.message schedules.name subqueues.fair_key`.split(/\s+/);

const fold = () => mq.broker.upkeep.run("ledger", "charts");
const causes = async (topic: string) => (await mq.get(`/errors?topic=${topic}`)).errors;

test("nothing of a customer is left in any table, wherever their messages had got to", async () => {
  const [key, address, topic, dlq, stream, empty] = [
    "cust-7f3a9c",
    "王小明@example.com",
    ...[1, 2, 3, 4].map(() => unique()),
  ];
  const message = (rest: object = {}) => ({ key, data: { address }, headers: { who: address }, ...rest });
  const error = `No mailbox for ${address}`;
  const into = async (group: string, settings: object, rest: object = {}) => {
    await mq.putGroup(topic!, group, { from: "latest", ...settings });
    return (await mq.publish(topic!, message({ onlyGroups: [group], ...rest })))[0]!;
  };
  await mq.put(topicPath(topic!), { searchFields: ["data.address"] });
  await mq.put(topicPath(stream!), { stream: { partitions: 1 } });
  await mq.putGroup(dlq!, "g");
  await mq.put("/alerts/channels/hook", { target: { kind: "slack", url: hook.url } });

  await into("pending", {}, { orderKey: address, dedupKey: address, data: `${address} ${"x".repeat(5000)}` });
  await into("blocked", {}, { orderKey: address, onlyGroups: ["pending"] });
  await into("fair", {}, { fairKey: address, priority: 3 });
  await into("scheduled", {}, { delayMs: 9e7, fairKey: address });
  await into("flight", {}, { orderKey: address });
  const [inFlight] = await mq.pull(topic!, "flight");
  await mq.post(`${groupPath(topic!, "flight")}/extend`, { receipts: [inFlight.receipt], progress: { address } });
  await into("succeeded", {});
  await mq.ack(await mq.pull(topic!, "succeeded"), "success", { result: { address } });
  await mq.post("/releases", { name: "1.8", topics: [topic] });
  await into("retrying", {});
  await mq.ack(await mq.pull(topic!, "retrying"), "retry", { error, cause: `bounced: ${address}`, delayMs: 9e7 });
  const dead = await into("dead", {});
  await mq.ack(await mq.pull(topic!, "dead"), "dead", { error });
  await into("forwarding", { deadLetter: { topic: dlq } });
  await mq.ack(await mq.pull(topic!, "forwarding"), "dead", { error });
  const archived = await into("archived", {});
  await mq.post(`/messages/${archived}/cancel`);
  await mq.post(`/messages/${archived}/archive`);
  await into("deleted", {});
  await mq.delete(`${groupPath(topic!, "deleted")}?force=true`);
  const edited = { "glassmq-origin-id": dead, "glassmq-origin-topic": topic, "glassmq-reason": "edited" };
  await mq.publish(topic!, { key: "corrected", data: address, headers: edited, onlyGroups: ["dead"] });
  await mq.post(`${topicPath(empty!)}/messages`, message(), {
    "idempotency-key": `signup-${encodeURIComponent(address!)}`,
  });
  await mq.post(`${topicPath(topic!)}/cancel`, { key: "none" }, { "idempotency-key": `cancel-${key}` });
  await mq.publish(stream!, message());
  await mq.put(`${topicPath(topic!)}/schedules/remind-${key}`, { cron: "0 9 1 1 *", message: message() });
  for (const filter of [{ key }, { text: address }, { field: "data.address", equals: address }])
    await mq.post("/operations", { action: "redrive", filter: { topic, ...filter }, start: true, ratePerSecond: 1e-3 });
  await fold();
  const [{ fingerprint }] = await causes(topic!);
  await mq.put(`${topicPath(topic!)}/errors/${fingerprint}`, { note: `Ask ${key} for another address.` });
  await mq.advance(70_000, "ledger", "charts", "releases", "alert-rules");
  await mq.advance(70_000, "alert-rules");
  // This failure is still on its way to the causes when the erasure begins.
  await into("unfolded", {});
  await mq.ack(await mq.pull(topic!, "unfolded"), "dead", { error: `Unknown: ${address}` });

  expect(await columnsHolding(mq, key!, address!)).toEqual(expect.arrayContaining(PLACES));
  const preview = await mq.post("/erasures/preview", { key, allTopics: true });
  const erasure = await erase(mq, { key, allTopics: true, reference: "ticket 88" });
  await fold();

  expect(await columnsHolding(mq, key!, address!)).toEqual([]);
  expect(logged.filter((line) => line.includes(key!))).toEqual([]);
  expect(erasure).toMatchObject({ messages: 16, copies: 2, schedules: 1, topics: preview.topics });
  for (const { name, counts } of (await mq.get(`${topicPath(topic!)}/groups`)).groups)
    expect(counts, name).toEqual(only({}));
  expect((await causes(topic!)).map((cause: any) => [cause.title, cause.dead])).toContainEqual(["[erased]", 0]);
  expect(await mq.ack([inFlight], "dead", { error })).toEqual(["stale"]);
  expect((await mq.get("/audit?action=erasure")).entries).toMatchObject([
    { action: "erasure.finish", target: erasure.id, detail: { messages: 16, reference: "ticket 88" } },
    { action: "erasure.start", target: erasure.id, detail: { by: "key" } },
    { action: "erasure.preview", detail: null },
  ]);
});

test("a cause that others share takes one of their texts, and a text that names the value is masked", async () => {
  const topic = unique();
  await mq.putGroup(topic, "g");
  const keys = ["user-81734", "user-817345", "batch"];
  const ids = await mq.publish(topic, ...keys.map((key) => ({ key, data: "x" })));
  const errors = [
    "No mailbox ann@example.com",
    "No mailbox bob@example.com",
    "Batch of user-81734, user-817345 failed",
  ];
  for (const [index, delivery] of (await mq.pull(topic, "g")).entries())
    await mq.ack([delivery], "dead", { error: errors[index] });

  await erase(mq, { key: keys[0], topic });

  const left = (await causes(topic)).map(({ title, sample, failures, dead }: any) => [title, sample, failures, dead]);
  const masked = "Batch of [erased], user-817345 failed";
  expect(left.sort()).toEqual([
    [masked, masked, 1, 1],
    [errors[1], errors[1], 2, 1],
  ]);
  expect(JSON.stringify(await mq.get(`/messages/${ids[2]}`))).toContain(masked);
});

test.each([
  ["Ann Lee", ["Ann+Lee", "Ann%20Lee", "Ann%2520Lee", "Ann\\u002BLee", "%41n\\u006e Lee"]],
  ["cust/17", ["cust\\/17", "cust%2f17", "cust\\\\\\/17", "cust%5C%2F17"]],
  ["A&B é😀", ["A\\u0026B é😀", "A%26B+%c3%A9%F0%9f%98%80", "A&B \\u00E9\\ud83d\\uDE00"]],
  ['5%41\\n"', ['5%41\\n"', '5%41\\\\n\\"', "5%2541%5Cn%22"]],
  ["o'Neil&co", ["o\\'Neil&co", "o''Neil&co", "o&#39;Neil&amp;co"]],
])("%s is masked in errors and notes, however JSON, URLs, SQL and HTML have escaped it", async (key, spellings) => {
  const topic = unique();
  await mq.putGroup(topic, "g");
  const around = (text: string) => `100% \\u00e9 %ff ?q%3d${text}\\u0026r=${text} C:\\`;
  const errors = [...spellings.map(around), `?name=${spellings[0]}`, `x${spellings[0]}2`];
  const ids = await mq.publish(topic, ...errors.map(() => ({ data: "x" })));
  for (const [index, delivery] of (await mq.pull(topic, "g")).entries())
    await mq.ack([delivery], "dead", { error: errors[index], cause: "refused" });
  await fold();
  const [{ fingerprint }] = await causes(topic);
  await mq.put(`${topicPath(topic)}/errors/${fingerprint}`, { note: `See ?name=${spellings[0]}` });

  await erase(mq, { key, topic });

  const left = await mq.broker.db.query<{ error: string }>(
    sql`SELECT error FROM history WHERE message_id IN (${ids.map(Number)}) AND error IS NOT NULL ORDER BY message_id`,
  );
  expect(left.map(({ error }) => error)).toEqual([
    ...spellings.map(() => around("[erased]")),
    "?name=[erased]",
    errors.at(-1),
  ]);
  expect(JSON.stringify(await causes(topic))).toContain("See ?name=[erased]");
});

test("a value is masked between colour codes", async () => {
  const topic = unique();
  await mq.putGroup(topic, "g");
  const [id] = await mq.publish(topic, { data: "x" });
  await mq.ack(await mq.pull(topic, "g"), "dead", { error: "Batch failed for \x1b[1;31mcust-77\x1b[39m [mcust-77]" });
  await erase(mq, { key: "cust-77", topic });
  expect(JSON.stringify(await mq.get(`/messages/${id}`))).toContain("31m[erased]\\u001b[39m [mcust-77]");
});

test("what a message left when it was deleted earlier goes too", async () => {
  const [topic, key] = [unique(), unique("gone")];
  await mq.putGroup(topic, "g");
  await mq.publish(topic, { key, data: "x", dedupKey: `welcome:${key}` });
  await mq.ack(await mq.pull(topic, "g"), "dead", { error: `${key} is blocked` });
  await mq.post("/operations", { action: "delete", filter: { topic, key }, start: true });
  await mq.broker.upkeep.run("operations");
  expect(await columnsHolding(mq, key)).toContain("publish_keys.publish_key");

  expect(await erase(mq, { key, topic })).toMatchObject({ messages: 0, traces: 4 });
  expect(await columnsHolding(mq, key)).toEqual([]);
});

test("a short value is not looked for inside others' texts and keys", async () => {
  const topic = unique();
  await mq.putGroup(topic, "g");
  const other = { key: "9", data: "x", dedupKey: "order-404" };
  await mq.publish(topic, other, { key: 404, data: "x" });
  await mq.ack(await mq.pull(topic, "g", { max: 1 }), "dead", { error: "HTTP 404" });

  expect(await mq.post("/erasures/preview", { key: 404, topic })).toMatchObject({ messages: 1, searchesTexts: false });
  await erase(mq, { key: 404, topic });

  expect(await causes(topic)).toMatchObject([{ title: "HTTP 404" }]);
  expect((await mq.post(`${topicPath(topic)}/messages`, other)).messages).toMatchObject([{ duplicate: true }]);
});

test("the retry of a batch that had other people's messages is still a repeat", async () => {
  const [topic, key] = [unique(), unique()];
  const send = () =>
    mq.post(
      `${topicPath(topic)}/messages`,
      { messages: [{ key, data: "a" }, { data: "b" }] },
      { "idempotency-key": "batch-1" },
    );
  const first = await send();
  await erase(mq, { key, topic });
  expect((await send()).messages.map(({ id }: any) => id)).toEqual(first.messages.map(({ id }: any) => id));
  expect(await columnsHolding(mq, key)).toEqual([]);
});

test("AMQP messages go from queues, dead-letter queues and stream queues, and a late ack does no harm", async () => {
  const [topic, who] = [unique(), unique("customer")];
  const { channel, errors } = await connect(mq, topic);
  await channel.assertExchange("all", "fanout");
  await channel.assertQueue("dead");
  await channel.assertQueue("work", { deadLetterExchange: "", deadLetterRoutingKey: "dead" });
  await channel.assertQueue("log", { arguments: { "x-queue-type": "stream" } });
  for (const queue of ["work", "log"]) await channel.bindQueue(queue, "all", "");
  for (const name of [who, "other", who])
    channel.publish("all", name, Buffer.from(name), { headers: { customer: name } });
  channel.publish("amq.topic", `mail.${who}`, Buffer.from("unroutable"));
  await channel.waitForConfirms();
  await mq.broker.upkeep.run("amqp-figures");
  channel.reject((await channel.get("work")) as any, false);
  const held: any[] = [await channel.get("work"), await channel.get("work")];
  await eventually(async () => (await mq.counts(topic, "dead")).pending === 1);
  expect(await columnsHolding(mq, who)).toEqual(
    expect.arrayContaining(["dropped_messages.last_key", "messages.fields"]),
  );

  expect(await erase(mq, { field: "headers.customer", equals: who, topic })).toMatchObject({ messages: 3, copies: 1 });

  expect(await columnsHolding(mq, who)).toEqual([]);
  channel.ack(held[1], true);
  const read: any[] = [];
  await channel.prefetch(10);
  await channel.consume(
    "log",
    (one) => read.push([String(one!.content), one!.properties.headers!["x-stream-offset"]]),
    {
      arguments: { "x-stream-offset": "first" },
    },
  );
  channel.sendToQueue("log", Buffer.from("later"));
  await eventually(() => read.length === 2);
  expect(read).toEqual([
    ["other", 1],
    ["later", 3],
  ]);
  await eventually(async () => expect(await mq.counts(topic, "work")).toEqual(only({ succeeded: 1 })));
  expect(errors).toEqual([]);
});

test("a check of the alert rules that read a cause before its erasure does not write it back", async () => {
  const [topic, key] = [unique(), unique("customer")];
  await mq.putGroup(topic, "g");
  await mq.post("/alerts/rules", { kind: "dead_letters", topic });
  await mq.publish(topic, { key, data: "x" });
  await mq.ack(await mq.pull(topic, "g"), "dead", { error: `${key} is blocked` });
  const { db } = mq.broker;
  const transaction = db.transaction.bind(db);
  // The erasure runs between the check's reads and its own transaction, which is the one that locks the alerts.
  const spy = vi.spyOn(db, "transaction").mockImplementation(async (work, ...rest) => {
    if (String(work).includes("lockAlerts")) {
      spy.mockRestore();
      await erase(mq, { key, topic });
    }
    return transaction(work, ...rest);
  });
  onTestFinished(() => spy.mockRestore());

  await mq.advance(10_000, "alert-rules");

  expect(await columnsHolding(mq, key)).toEqual([]);
});

test("another node drops what it holds in memory", async () => {
  const node = await mq.addNode();
  await node.broker.upkeep.run("erasures");
  const forget = vi.spyOn(node.broker.engine, "forgetMessages");
  await node.broker.upkeep.run("erasures");
  expect(forget).not.toHaveBeenCalled();
  await erase(mq, { key: unique(), allTopics: true });
  await node.broker.upkeep.run("erasures");
  expect(forget).toHaveBeenCalledOnce();
});
