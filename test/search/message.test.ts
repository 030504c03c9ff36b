import { describe, expect, test } from "vitest";
import { lookRoutes } from "../../contract/routes/look.ts";
import { listAll, withToken } from "../insight/support.ts";
import { sharedBroker } from "../queue/support.ts";
import { groupPath } from "../support/broker.ts";
import { watchQueries } from "../support/queries.ts";
import { drain, publishMany } from "../support/traffic.ts";

const mq = sharedBroker();
const reasons = async (id?: string) => (await mq.get(`/messages/${id}`)).deliveries[0].waitingReasons;
const childOf = (id?: string, more = {}) => ({
  data: "x",
  headers: { "glassmq-parent-id": id, "glassmq-parent-group": "g", ...more },
});

describe("a message's tree", () => {
  test("is the same from any of its messages, with each step's state, within the asker's topics", async () => {
    const [orders, parked] = [await mq.topicWith(), await mq.topicWith({ paused: true })];
    const invoices = await mq.topicWith({ deadLetter: { topic: parked } });
    const [order] = await mq.publish(orders, { data: "x" });
    await drain(mq, orders, "g");
    const [invoice] = await mq.publish(
      invoices,
      childOf(order),
      childOf(order, { "glassmq-parent-topic": "elsewhere" }),
    );
    await mq.ack(await mq.pull(invoices, "g", { max: 1 }), "dead", { error: "no VAT id" });
    const [copy] = (await mq.get(`/messages/${invoice}`)).copies;
    for (const id of [order, invoice, copy.id]) {
      expect(lookRoutes.getMessageTree.response.parse(await mq.get(`/messages/${id}/tree`))).toMatchObject({
        complete: true,
        messages: [
          { id: order, parent: null, deliveries: [{ state: "succeeded" }] },
          {
            id: invoice,
            parent: { id: order, group: "g", kind: "handled" },
            deliveries: [{ state: "dead", lastError: "no VAT id" }],
          },
          {
            topic: parked,
            parent: { id: invoice, kind: "dead_lettered" },
            deliveries: [{ waitingReasons: [{ reason: "paused" }, {}] }],
          },
        ],
      });
    }
    const limited = await withToken(mq, { topics: [invoices] });
    expect((await limited.get(`/messages/${invoice}/tree`)).messages).toMatchObject([{ id: invoice, parent: null }]);
  });

  test("that is too large is cut, but never loses the message itself", async () => {
    const topic = await mq.topicWith();
    const [root] = await mq.publish(topic, { data: "x" });
    const last = (await publishMany(mq, topic, 300, () => childOf(root))).at(-1);
    const { messages, complete } = await mq.get(`/messages/${last}/tree`);
    expect([messages.length, messages.at(-1).id, complete]).toEqual([52, last, false]);
  });

  test("can be joined by a message that has all the headers allowed", async () => {
    const topic = await mq.topicWith();
    const headers = Object.fromEntries(Array.from({ length: 64 }, (_, n) => [`h${n}`, "v"]));
    await mq.publish(topic, childOf("1", headers));
    await expect(mq.publish(topic, childOf("1", { ...headers, more: "v" }))).rejects.toThrow("limit of 64");
  });
});

test("an edited copy on a stream reaches its one group, and no reader", async () => {
  const topic = await mq.topicWith();
  await mq.put(`/topics/${topic}`, { stream: {} });
  const [id] = await mq.publish(topic, { data: "first" });
  await mq.publish(topic, {
    data: "edited",
    onlyGroups: ["g"],
    headers: { "glassmq-origin-id": id, "glassmq-reason": "edited" },
  });
  expect((await mq.get(`/topics/${topic}/partitions/0/messages`)).messages).toMatchObject([{ data: "first" }]);
  expect(await mq.pull(topic, "g")).toHaveLength(2);
});

describe("a waiting message", () => {
  test("names a dead message that blocks it, and a pause beside its delay", async () => {
    const topic = await mq.topicWith({ onOrderedDead: "block" });
    const [head, follower] = await mq.publish(
      topic,
      { data: "1", orderKey: "o" },
      { data: "2", orderKey: "o", delayMs: 1e6 },
    );
    await drain(mq, topic, "g", "dead");
    await mq.put(groupPath(topic, "g"), { paused: true });
    expect((await reasons(follower)).slice(0, 3)).toMatchObject([
      { reason: "not_due" },
      { reason: "order_key", headId: head, headState: "dead" },
      { reason: "paused" },
    ]);
  });

  test("names priorities, fair keys and a consumer's pause", async () => {
    const topic = await mq.topicWith({ maxInFlightPerFairKey: 1 });
    const [, id] = await mq.publish(topic, { data: "1", fairKey: "a" }, { data: "2", fairKey: "a" });
    const held = await mq.pull(topic, "g");
    await mq.publish(topic, { data: "3", priority: 5 }, { data: "4", fairKey: "b" });
    expect(await reasons(id)).toEqual([
      { reason: "max_in_flight_per_fair_key", fairKey: "a", maxInFlight: 1 },
      { reason: "priority", higher: 1 },
      { reason: "fair_key", otherKeys: 1 },
    ]);
    await mq.ack(held, "success", { pauseMs: 60_000 });
    await expect.poll(async () => (await reasons(id))[0].reason).toBe("consumer_pause");
  });

  test("is known for every message of a large tree, from one reading of the group's leases", async () => {
    const topic = await mq.topicWith({ maxInFlightPerFairKey: 1 });
    const [parent] = await mq.publish(topic, { data: "x", fairKey: "k0" });
    await mq.pull(topic, "g");
    const fortyUnder = (id?: string) =>
      publishMany(mq, topic, 40, (index) => ({ ...childOf(id), fairKey: `k${index % 4}` }));
    await fortyUnder((await fortyUnder(parent))[0]);
    await mq.publish(topic, { data: "x", priority: 2 }, { data: "x", priority: 3 });
    const queries = watchQueries();
    const { messages } = await mq.get(`/messages/${parent}/tree`);
    const capped = { reason: "max_in_flight_per_fair_key", fairKey: "k0", maxInFlight: 1 };
    expect(messages.slice(1).map(({ deliveries }: any) => deliveries[0].waitingReasons)).toEqual(
      Array.from({ length: 80 }, (_, index) => [
        ...(index % 4 === 0 ? [capped] : []),
        { reason: "priority", higher: 2 },
        { reason: "fair_key", otherKeys: 3 },
      ]),
    );
    // The other one looks for the tree's own deliveries.
    expect(queries(/items FROM leases l WHERE group_id/)).toHaveLength(2);
  });

  test("names each one's order key in a tree, with no more statements for more messages", async () => {
    const topic = await mq.topicWith({ onOrderedDead: "block" });
    const [dead] = await mq.publish(topic, { data: "x", orderKey: "k0" });
    await drain(mq, topic, "g", "dead");
    const [live] = await mq.publish(topic, { data: "x", orderKey: "k1" });
    await publishMany(mq, topic, 40, (index) => ({ ...childOf(dead), orderKey: `k${index % 2}` }));
    const queries = watchQueries();
    const { messages } = await mq.get(`/messages/${dead}/tree`);
    expect(queries(/order_keys/)).toHaveLength(1);
    const blockers = [
      { reason: "order_key", orderKey: "k0", headId: dead, headState: "dead" },
      { reason: "order_key", orderKey: "k1", headId: live },
    ];
    expect(messages.slice(1).map(({ deliveries }: any) => deliveries[0].waitingReasons[0])).toEqual(
      Array.from({ length: 40 }, (_, index) => blockers[index % 2]),
    );
  });
});

test("a delivery that expired says so, beside its older error", async () => {
  const topic = await mq.topicWith({ ttlMs: 60_000, retryDelayMs: 50_000 });
  await mq.publish(topic, { data: "x" });
  await drain(mq, topic, "g", "retry", { error: "boom" });
  expect(await listAll(mq, { topic })).toMatchObject([{ lastError: "boom", lastFailure: "error" }]);
  await mq.advance(61_000);
  expect(await listAll(mq, { topic })).toMatchObject([{ lastError: "boom", lastFailure: "expired" }]);
});

test("a row names the exception of a Python trace, which comes last", async () => {
  const topic = await mq.topicWith();
  await mq.publish(topic, { data: "x" });
  const frames = '  File "a.py", line 1, in run\n    run()\n'.repeat(20);
  await drain(mq, topic, "g", "dead", { error: `Traceback (most recent call last):\n${frames}KeyError: 'zip'` });
  expect(await listAll(mq, { topic })).toMatchObject([{ lastErrorTitle: "KeyError: 'zip'" }]);
});

describe("a result", () => {
  test("is awaited by the token that published the message, and comes back as it was sent", async () => {
    const topic = await mq.topicWith();
    const [owner, stranger] = [
      await withToken(mq, { scopes: ["publish"] }),
      await withToken(mq, { scopes: ["publish"] }),
    ];
    const [id] = await owner.publish(topic, { data: "x" });
    const answer = owner.request("GET", `/messages/${id}?waitMs=30000`);
    const [{ receipt }] = await mq.pull(topic, "g");
    await mq.post(`${groupPath(topic, "g")}/extend`, { receipts: [receipt], progress: [{ done: 1 }] });
    expect((await mq.get(`/messages/${id}?waitMs=20`)).deliveries).toMatchObject([
      { state: "processing", progress: { done: 1 }, result: null },
    ]);
    const result = '{"total": 19.90, "id": 9007199254740993, "$&": 1}';
    await mq.post(
      `${groupPath(topic, "g")}/ack`,
      `{"acks": [{"receipt": "${receipt}", "outcome": "success", "result": ${result}}]}`,
    );
    expect((await answer).text).toContain(`"result":${result}`);
    expect((await answer).body.deliveries).toMatchObject([{ state: "succeeded", resultText: result }]);

    expect((await stranger.request("GET", `/messages/${id}`)).status).toBe(403);
    expect((await (await withToken(mq, { seesBodies: false })).request("GET", `/messages/${id}`)).text).not.toMatch(
      /total|done/,
    );
    await mq.post(`/messages/${id}/redrive`, { state: "succeeded" });
    expect((await mq.get(`/messages/${id}`)).deliveries[0].result).toBeNull();
  });

  test("of a failed attempt shows after a redrive too", async () => {
    const topic = await mq.topicWith({ retryDelayMs: 60_000 });
    const [id] = await mq.publish(topic, { data: "x" });
    await mq.ack(await mq.pull(topic, "g"), "success", { result: "first" });
    await mq.post(`/messages/${id}/redrive`, { state: "succeeded" });
    await mq.ack(await mq.pull(topic, "g"), "retry", { result: "second" });
    expect((await mq.get(`/messages/${id}`)).deliveries).toMatchObject([{ state: "retrying", result: "second" }]);
  });
});

test("an export takes only the rows that are named, or all but them", async () => {
  const topic = await mq.topicWith({}, "库存:a");
  await mq.putGroup(topic, "b");
  const [first, second] = await publishMany(mq, topic, 2);
  const list = `${first}:${encodeURIComponent("库存:a")},${second}`;
  expect((await listAll(mq, { only: list, limit: 1 })).map(({ id, group }) => id + group)).toEqual([
    `${second}b`,
    `${second}库存:a`,
    `${first}库存:a`,
  ]);
  expect(JSON.parse(await mq.get(`/export?topic=${topic}&except=${encodeURIComponent(list)}`))).toMatchObject({
    id: first,
    deliveries: [{ group: "b" }],
  });
});

test("CSV marks as text what a spreadsheet would change, and nothing else", async () => {
  const topic = await mq.topicWith();
  const changed = [
    "000123",
    "1E5",
    "1.10",
    "1-2",
    "3/4",
    "12:30",
    "MAR1",
    "5 Jan",
    "TRUE",
    "50%",
    "$5",
    "(5)",
    "1,000",
    " 7",
    "１２",
    "123456789012",
    "'a",
  ];
  const kept = ["SO-1001", "1001", "1.8", "0", "E5", "May", "a1"];
  await mq.publish(topic, ...[...changed, ...kept].map((key) => ({ data: "x", key })));
  const csv: string = await mq.get(`/export?topic=${topic}&format=csv`);
  expect(changed.filter((key) => !csv.includes(`,"'${key}",`))).toEqual([]);
  expect(kept.filter((key) => !csv.includes(`,"${key}",`))).toEqual([]);
});
