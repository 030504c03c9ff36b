import { expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { eventually, groupPath } from "../support/broker.ts";
import { bodies, only, sharedBroker, texts, waitingOn } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true });

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => String(from + index));

async function lengths(topic: string) {
  const rows = await mq.broker.db.query<{ length: number }>(sql`SELECT last_id - first_id + 1 AS length
    FROM fresh_runs r JOIN topic_groups g ON g.id = r.group_id WHERE g.topic_name = ${topic} ORDER BY last_id`);
  return rows.map(({ length }) => length);
}

test("a batch shares rows, and is pulled in order with the single messages around it", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, { data: "first" });
  await mq.publish(topic, ...texts(600));
  await mq.publish(topic, { data: "last" });
  expect(await lengths(topic)).toEqual([250, 250, 100]);
  expect(bodies(await mq.pull(topic, "g", { max: 301 }))).toEqual(["first", ...range(0, 300)]);
  expect(await lengths(topic)).toEqual([200, 100]);
  expect(bodies(await mq.pull(topic, "g"))).toEqual([...range(300, 600), "last"]);
  expect(await lengths(topic)).toEqual([]);
});

test("a pull is filled from many short runs", async () => {
  const topic = await mq.topicWith();
  for (let first = 0; first < 80; first += 8) await mq.publish(topic, ...texts(80).slice(first, first + 8));
  expect(await lengths(topic)).toHaveLength(10);
  expect(bodies(await mq.pull(topic, "g", { max: 70 }))).toEqual(range(0, 70));
});

test("lists, pages, the oldest wait and the SQL view show each delivery of a run", async () => {
  const topic = await mq.topicWith();
  const ids = await mq.publish(topic, ...texts(520));
  await mq.pull(topic, "g", { max: 3 });
  const listed: string[] = [];
  for (let cursor = ""; cursor !== "&cursor=null"; ) {
    const page = await mq.get(`/deliveries?topic=${topic}&state=pending&limit=70${cursor}`);
    listed.push(...page.deliveries.map(({ id }: any) => id));
    cursor = `&cursor=${page.nextCursor}`;
  }
  expect(listed).toEqual(ids.slice(3).reverse());
  for (const index of [2, 3, 249, 250, 519]) {
    const { deliveries } = await mq.get(`/messages/${ids[index]}`);
    expect(deliveries).toMatchObject([{ state: index < 3 ? "processing" : "pending" }]);
  }
  const inView = await mq.broker.db.query<{ id: number }>(
    sql`SELECT id FROM deliveries WHERE topic = ${topic} AND state = 'pending' ORDER BY id`,
  );
  expect(inView.map(({ id }) => String(id))).toEqual(ids.slice(3));
  mq.broker.clock.advance(5000);
  expect((await mq.get(groupPath(topic, "g"))).oldestPendingMs).toBeGreaterThanOrEqual(5000);
});

test("cancels that race each other and pulls inside one run each take just their own delivery", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, ...texts(200).map(({ data }) => ({ data, key: data })));
  const keys = range(100, 200).filter((_, index) => index % 10 === 0);
  const [pulled, answers] = await Promise.all([
    Promise.all(range(0, 5).map(() => mq.pull(topic, "g", { max: 10 }))),
    Promise.all(keys.map((key) => mq.post(`/topics/${topic}/cancel`, { key }))),
  ]);
  expect(answers).toEqual(keys.map(() => ({ cancelled: 1, tooLate: 0 })));
  const delivered = bodies([...pulled.flat(), ...(await mq.pull(topic, "g"))]);
  expect(delivered.sort((a, b) => a - b)).toEqual(range(0, 200).filter((data) => !keys.includes(data)));
  expect(await mq.counts(topic, "g")).toEqual(only({ processing: 190, cancelled: 10 }));
});

test("heavy messages, and those with their own retries, keep rows of their own", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, ...texts(10, { data: "x".repeat(20_000) }));
  await mq.publish(topic, ...texts(10, { maxRetries: 0 }));
  expect(await lengths(topic)).toEqual([]);
  await mq.ack(await mq.pull(topic, "g"), "retry");
  expect(await mq.counts(topic, "g")).toEqual(only({ retrying: 10, dead: 10 }));
});

test("deleting a group removes its runs and their messages", async () => {
  const topic = await mq.topicWith();
  const ids = await mq.publish(topic, ...texts(30));
  await mq.delete(`${groupPath(topic, "g")}?force=true`);
  await mq.broker.upkeep.run("retention");
  const left = sql`SELECT id FROM messages WHERE id IN (${ids.map(Number)})
    UNION SELECT last_id FROM fresh_runs WHERE last_id = ${Number(ids.at(-1))}`;
  expect(await mq.broker.db.query(left)).toEqual([]);
});

test("every node writes runs, and another finds them before a short wait ends", async () => {
  const topic = await mq.topicWith();
  const second = await mq.addNode();
  expect(await mq.pull(topic, "g")).toEqual([]);
  const waiting = mq.pull(topic, "g", { waitMs: 900 });
  await eventually(() => waitingOn(mq.broker, topic) === 1);
  await second.publish(topic, ...texts(20));
  expect(bodies(await waiting)).toEqual(range(0, 20));
  await second.publish(topic, ...texts(20));
  expect(await lengths(topic)).toEqual([20]);
});

test("a lease that another node has partly answered is not taken for whole", async () => {
  const topic = await mq.topicWith();
  const second = await mq.addNode();
  await mq.publish(topic, ...texts(3));
  const held = await mq.pull(topic, "g");
  expect(await second.ack(held.slice(0, 1), "dead")).toEqual(["ok"]);
  expect(await mq.ack(held)).toEqual(["ok", "ok", "ok"]);
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 2, dead: 1 }));
});

test("a receipt given twice does not stand in for another of its lease", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, ...texts(2));
  const [first, other] = await mq.pull(topic, "g");
  expect(await mq.ack([first, first])).toEqual(["ok", "ok"]);
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 1, processing: 1 }));
  expect(await mq.ack([other])).toEqual(["ok"]);
});

test("successes share a row too, and each can still be listed, redriven, deleted and archived alone", async () => {
  const topic = await mq.topicWith();
  const ids = await mq.publish(topic, ...texts(120));
  const held = await mq.pull(topic, "g", { version: "1.0" });
  await mq.ack(held);
  const rows = sql`SELECT 1 FROM succeeded_runs WHERE last_id BETWEEN ${Number(ids[0])} AND ${Number(ids[119])}`;
  expect(await mq.broker.db.query(rows)).toHaveLength(2);
  expect(await mq.ack(held.slice(50, 51))).toEqual(["ok"]);
  await Promise.all([
    mq.post(`/messages/${ids[0]}/delete`),
    mq.post(`/messages/${ids[50]}/redrive`, { state: "succeeded" }),
    mq.post(`/messages/${ids[51]}/archive`),
    mq.post(`/messages/${ids[99]}/archive`),
  ]);
  const left = ids.filter((_, index) => ![0, 50, 51, 99].includes(index));
  const listed = await mq.get(`/deliveries?topic=${topic}&state=succeeded&version=1.0&limit=1000`);
  expect(listed.deliveries.map(({ id }: any) => id)).toEqual(left.toReversed());
  const inView = sql`SELECT id FROM deliveries WHERE topic = ${topic} AND state = 'succeeded' AND NOT archived ORDER BY id`;
  expect((await mq.broker.db.query<{ id: number }>(inView)).map(({ id }) => String(id))).toEqual(left);
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 116, pending: 1 }));
});
