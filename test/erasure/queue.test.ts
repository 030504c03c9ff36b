import { expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { bodies, only, sharedBroker } from "../queue/support.ts";
import { topicPath, unique } from "../support/broker.ts";
import { drain, publishMany } from "../support/traffic.ts";
import { erase } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true });
const exists = async (id: string) => (await mq.request("GET", `/messages/${id}`)).status === 200;

test("an order key goes on with its next message, and the rest of a lease or a run stays", async () => {
  const [topic, key] = [await mq.topicWith(), unique()];
  await mq.publish(
    topic,
    ...["a", "b", "c", "d"].map((data) => ({ data, orderKey: "o", key: "ab".includes(data) ? key : data })),
  );
  await publishMany(mq, topic, 20, (index) => ({ key: index % 5 === 2 ? key : "other" }));
  const held = await mq.pull(topic, "g", { max: 10 });

  expect(await erase(mq, { key, topic })).toMatchObject({ messages: 6, deliveries: 6, unfinished: 6 });

  expect(await mq.ack(held)).toEqual(held.map((one) => (one.key === key ? "stale" : "ok")));
  const rest = await drain(mq, topic, "g");
  expect(bodies(rest.filter(({ orderKey }) => orderKey))).toEqual(["c", "d"]);
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 18 }));
});

test("a stream keeps its offsets, readers pass the empty ones, and trimming still adds up", async () => {
  const [topic, key] = [unique(), unique()];
  await mq.put(topicPath(topic), { stream: { partitions: 1, maxAgeMs: 60_000 } });
  await mq.publish(topic, ...[key, key, "a", key, "b", key].map((one) => ({ key: one, data: one })));
  const read = async (from: string, max = 100) => {
    const { messages, nextOffset } = await mq.get(`${topicPath(topic)}/partitions/0/messages?from=${from}&max=${max}`);
    return [messages.map(({ offset }: any) => offset), nextOffset];
  };
  const partition = async () => (await mq.get(`${topicPath(topic)}/partitions`)).partitions[0];

  await erase(mq, { key, topic });

  expect(await read("earliest")).toEqual([["2", "4"], "6"]);
  expect(await read("0", 1)).toEqual([["2"], "3"]);
  expect(await read("5")).toEqual([[], "6"]);
  expect(await partition()).toMatchObject({ firstOffset: "0", nextOffset: "6", bytes: 2 });
  await mq.advance(61_000, "retention");
  expect(await partition()).toMatchObject({ firstOffset: "6", bytes: 0 });
});

test.each([
  ["key", (value: string) => ({ key: value })],
  ["field", (value: string) => ({ field: "data.customer.id", equals: value })],
])("by %s in one topic, it takes copies from anywhere and leaves all else", async (by, subjectOf) => {
  const [dlq, other, value] = [await mq.topicWith(), await mq.topicWith(), unique()];
  const topic = await mq.topicWith({ deadLetter: { topic: dlq } });
  const message = { key: value, data: { customer: { id: value } } };
  const [deleted, kept] = await mq.publish(topic, message, message);
  await drain(mq, topic, "g", "dead");
  await mq.post(`/messages/${deleted}/delete`);
  const from = (kind: string, name = topic) => ({ [`glassmq-${kind}-id`]: kept, [`glassmq-${kind}-topic`]: name });
  await mq.publish(other, { data: "changed", headers: { ...from("origin"), "glassmq-reason": "forwarded" } });
  const staying = [
    ...(await mq.publish(other, message, { data: "invoice", headers: from("parent") })),
    ...(await mq.publish(other, { data: "imported", headers: from("origin", "another-installation") })),
    ...(await mq.publish(topic, { key: `${value}0`, data: { customer: { id: `${value}0` }, note: value } })),
  ];
  const subject = { ...subjectOf(value), topic };

  const counts = { messages: 4, copies: 3, deliveries: 4, unfinished: 3 };
  const elsewhere = by === "key" ? 1 : 0;
  expect(await mq.post("/erasures/preview", subject)).toMatchObject({
    ...counts,
    followers: 1,
    elsewhere,
    nextCursor: null,
  });
  expect(await exists(kept!)).toBe(true);
  expect(await erase(mq, subject)).toMatchObject(counts);

  expect(await mq.counts(dlq, "g")).toEqual(only({}));
  expect(await Promise.all(staying.map(exists))).toEqual(staying.map(() => true));
});

test("a message published after the request stays, unless it is a copy of an earlier one", async () => {
  const [dlq, key] = [await mq.topicWith(), unique()];
  const topic = await mq.topicWith({ deadLetter: { topic: dlq } });
  const [earlier] = await mq.publish(topic, { key, data: "earlier" });
  await mq.post("/erasures", { key, topic });
  await drain(mq, topic, "g", "dead");
  await mq.post(`/messages/${earlier}/delete`);
  await mq.publish(topic, { key, data: "forgotten" });

  await mq.broker.upkeep.run("erasures");

  expect(await mq.counts(dlq, "g")).toEqual(only({}));
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["forgotten"]);
});

test("two nodes erase more than one step takes, while consumers fail, forward and finish the messages", async () => {
  const [dlq, key] = [await mq.topicWith(), unique()];
  const topic = await mq.topicWith({ maxRetries: 1, deadLetter: { topic: dlq } });
  await publishMany(mq, topic, 600, (index) => ({ key: index % 2 ? key : "other", orderKey: `o${index % 151}` }));
  const node = await mq.addNode();
  const { id } = await mq.post("/erasures", { key, topic });
  let isDone = false;
  const consume = async (api: typeof node) => {
    for (let round = 0; !isDone; round++)
      await api.ack(await api.pull(topic, "g", { max: 40 }), ["retry", "dead", "success"][round % 3], {
        ...(round % 3 < 2 && { error: `${key} failed` }),
        ...(round % 3 === 0 && { delayMs: 0 }),
      });
  };
  const work = async ({ broker }: typeof node) => {
    while ((await mq.get(`/erasures/${id}`)).state === "running") await broker.upkeep.run("erasures");
    isDone = true;
  };

  await Promise.all([mq, node].flatMap((one) => [consume(one), work(one)]));
  await node.stop();

  expect(await mq.broker.db.query(sql`SELECT id FROM messages WHERE message_key = ${key}`)).toEqual([]);
  await drain(mq, topic, "g");
  const { succeeded, ...others } = await mq.counts(topic, "g");
  expect({ ...others, succeeded: succeeded + (await mq.counts(dlq, "g")).pending }).toEqual(only({ succeeded: 300 }));
});

test.each([
  [{ topic: "t" }, '"key" is required, or else "field" and "equals".'],
  [{ key: "k" }, '"topic" is required, or else "allTopics": true.'],
  [{ key: " ", allTopics: true }, '"key" must not be empty.'],
  [{ key: "k", field: "data.id", equals: "1", allTopics: true }, '"key" cannot be given with "field" or "equals".'],
  [{ field: "data.id", allTopics: true }, '"field" needs "equals" as well.'],
  [{ key: "k", topic: "t", allTopics: true }, '"topic" cannot be given with "allTopics".'],
  [{ key: "k", topic: "misspelt" }, 'There is no topic "misspelt".'],
  [{ key: "ann@example.com", allTopics: true, reference: "for ann@example.com" }, '"reference" holds the value'],
])("%j is refused", async (body, detail) => {
  expect((await mq.request("POST", "/erasures", body)).body.detail).toContain(detail);
});

test("the refusal of a reference that holds the value names the field and the rule", async () => {
  const { body } = await mq.request("POST", "/erasures", { key: "cust-17", allTopics: true, reference: "for cust-17" });
  expect(body).toMatchObject({ field: "reference", rule: "holds_erased_value" });
});
