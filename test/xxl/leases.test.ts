import { afterAll, expect, test } from "vitest";
import { testBroker, unique } from "../support/broker.ts";
import { DONE, xxlCalls } from "./support.ts";

const broker = await testBroker();
const other = await broker.addNode();
afterAll(broker.stop);
const { call, instance, produce, deliveryOf } = xxlCalls(broker);

const MINUTE = 60_000;
const dataOf = (messages: any[]) => messages.map(({ data }) => data);
const statesOf = async (message: any) =>
  Object.fromEntries(
    (await broker.get(`/messages/${message.id}`)).deliveries.map(({ group, state }: any) => [group, state]),
  );

test("each pull gets batchsize on each topic, whatever stands in the instance's name", async () => {
  const [topic, second] = [unique(), unique()];
  const { self, pull } = instance(topic, { batchsize: 2 });
  self.topicList.push(second);
  for (const name of self.topicList) await produce(name, "1", "2", "3", "4");
  expect(dataOf(await pull())).toEqual(["1", "2", "1", "2"]);
  expect(dataOf(await pull({ url: other.url }))).toEqual(["3", "4", "3", "4"]);
});

test("leases last 5 minutes, and each result renews the instance's others", async () => {
  const topic = unique();
  const { pull, report } = instance(topic);
  await produce(topic, "a", "b");
  const [first, second] = await pull();
  await broker.advance(4 * MINUTE);
  await report([first], 2);
  await broker.advance(4 * MINUTE);
  expect([(await deliveryOf(first)).state, (await deliveryOf(second)).state]).toEqual(["succeeded", "processing"]);
  await broker.advance(2 * MINUTE);
  expect((await deliveryOf(second)).history.at(-1).event).toBe("lease_expired");
});

test("a delivery that never reached the instance comes back a minute after a later one is answered", async () => {
  const topic = unique();
  const { pull, report } = instance(topic);
  await produce(topic, "lost", "answered late");
  const [lost, late] = await pull();
  await broker.advance(1000);
  await produce(topic, "a", "b", "c");
  const [a, b, c] = await pull();
  await report([a], 2);
  await broker.advance(MINUTE / 2);
  await report([b, late], 2);
  await broker.advance(MINUTE / 2 + 1000);
  expect((await deliveryOf(lost)).history.at(-1).event).toBe("lease_expired");
  expect([(await deliveryOf(late)).state, (await deliveryOf(c)).state]).toEqual(["succeeded", "processing"]);
});

test("after registryRemove every node refuses the instance's pulls, but takes its results", async () => {
  const topic = unique();
  const { self, pull, report } = instance(topic);
  await produce(topic, "running");
  const messages = await pull();
  expect(await call("registryRemove", self)).toEqual(DONE);
  await produce(topic, "next");
  expect(await call("pullAndLock", self, { url: other.url })).toMatchObject({ code: 402, data: null });
  await report(messages, 2);
  expect((await deliveryOf(messages[0])).state).toBe("succeeded");
  expect(await instance(topic).pull()).toMatchObject([{ data: "next" }]);
});

test("a stopping instance hands back its own deliveries without naming itself, and a repeat takes nobody else's", async () => {
  const topic = unique();
  const [stopping, successor, billing] = [instance(topic), instance(topic), instance(topic, { appname: "billing" })];
  for (const { self } of [stopping, billing]) await call("registry", self);
  await produce(topic, "a");
  const [[message]] = await Promise.all([stopping.pull(), billing.pull()]);
  await call("registryRemove", stopping.self);
  expect(await stopping.handBack([message], { url: other.url })).toEqual(DONE);
  expect(await statesOf(message)).toEqual({ stock: "pending", billing: "processing" });
  await successor.pull();
  await stopping.handBack([message]);
  expect(await statesOf(message)).toEqual({ stock: "processing", billing: "processing" });
});

test("with nobody stopping, a message is handed back only if it is clear whose it is", async () => {
  const topic = unique();
  const [stock, billing] = [instance(topic), instance(topic, { appname: "billing" })];
  for (const { self } of [stock, billing]) await call("registry", self);
  await broker.putGroup(topic, "native");
  await produce(topic, "a", "b");
  await broker.pull(topic, "native", { consumer: "node-1" });
  const [[a, b]] = await Promise.all([stock.pull(), billing.pull()]);
  await stock.handBack([a]);
  expect(await statesOf(a)).toEqual({ stock: "processing", billing: "processing", native: "processing" });
  const named = { ...b, status: 2, consumeInstanceUuid: stock.self.instanceUuid };
  expect(await call("consume", { messageList: [{ ...a, status: 0 }, named] })).toEqual(DONE);
  expect(await statesOf(a)).toEqual({ stock: "pending", billing: "processing", native: "processing" });
  await billing.handBack([a]);
  expect(await statesOf(a)).toEqual({ stock: "pending", billing: "pending", native: "processing" });
});

test("what a departed instance still holds is released after a short grace, and uses up no retry", async () => {
  const topic = unique();
  const [stopping, staying] = [instance(topic, { batchsize: 1 }), instance(topic)];
  await produce(topic, "abandoned", "running");
  const [[abandoned], [running]] = [await stopping.pull(), await staying.pull()];
  await call("registryRemove", { ...stopping.self, topicList: undefined });
  await broker.advance(9000, "xxl-departures");
  expect((await deliveryOf(abandoned)).state).toBe("processing");
  await broker.advance(4000, "xxl-departures");
  expect(await deliveryOf(abandoned)).toMatchObject({ state: "pending", attempts: 0 });
  expect((await deliveryOf(running)).state).toBe("processing");
});

test("a token cannot make an instance leave a topic or a group that it does not cover", async () => {
  const [topic, own] = [unique(), unique()];
  const { self, pull } = instance(topic);
  await call("registry", self);
  for (const limit of [{ topics: [own] }, { groups: ["billing"] }]) {
    const { token } = await broker.post("/tokens", { name: unique(), scopes: ["consume"], ...limit });
    expect((await call("registryRemove", self, { token })).msg).toContain("does not cover");
    for (const topicList of [[], [own]]) await call("registryRemove", { ...self, topicList }, { token });
  }
  await produce(topic, "still served");
  expect(dataOf(await pull())).toEqual(["still served"]);
});
