import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { createApi } from "../../api/api.ts";
import { unavailable } from "../../db/errors.ts";
import { drain } from "../../server/drain.ts";
import { groupPath, TOKEN, testBroker, unique } from "../support/broker.ts";
import { DONE, xxlCalls } from "./support.ts";

const broker = await testBroker();
const other = await broker.addNode();
afterAll(broker.stop);
const { call, instance, produce, deliveryOf } = xxlCalls(broker);

const MINUTE = 60_000;

test("a message goes from produce to its result, which another node can take", async () => {
  const topic = unique();
  const { self, pull, report } = instance(topic);
  expect(await call("pullPreCheck", self)).toEqual({ ...DONE, data: "1-10000" });
  expect(await call("registry", { ...self, addedLater: true })).toEqual(DONE);
  expect(await produce(topic, "订单 1", "")).toEqual(DONE);

  const messages = await pull();
  const shape = { id: expect.any(Number), topic, effectTime: expect.any(Number), executionTimeout: -1 };
  expect(messages).toEqual([
    { ...shape, data: "订单 1" },
    { ...shape, data: "" },
  ]);
  expect(await report(messages, 2, "ok", { url: other.url })).toEqual(DONE);
  expect(await deliveryOf(messages[0])).toMatchObject({
    group: "stock",
    state: "succeeded",
    consumer: self.instanceUuid,
  });
});

test("a registered instance appears as a consumer of its group", async () => {
  const topic = unique();
  const { self } = instance(topic);
  await call("registry", self);
  const consumers = async () => (await broker.get(`${groupPath(topic, "stock")}/consumers`)).consumers;
  await expect.poll(consumers).toMatchObject([{ name: self.instanceUuid }]);
});

test("bizId becomes the key with every digit, 0 is none, and neither deduplicates", async () => {
  const [topic, second] = [unique(), unique()];
  const data = JSON.stringify('{"bizId":9007199254740993}');
  const message = (to: string, bizId: string) =>
    `{"id":0,"topic":"${to}","data":${data},"bizId":${bizId},"effectTime":0}`;
  const list = [
    message(topic, "9223372036854775807"),
    message(second, "-5"),
    message(topic, "0"),
    message(second, "-5"),
  ];
  expect(await call("produce", `{"messageList":[${list}]}`)).toEqual(DONE);
  const stored = [...(await broker.pull(topic, "check")), ...(await broker.pull(second, "check"))];
  expect(stored.map(({ key }) => key)).toEqual(["9223372036854775807", undefined, "-5", "-5"]);
  expect(stored[0].data).toBe('{"bizId":9007199254740993}');
});

test("a message is held until its effectTime", async () => {
  const topic = unique();
  const { pull } = instance(topic);
  const effectTime = broker.broker.clock.now() + MINUTE;
  await call("produce", { messageList: [{ topic, data: "later", effectTime }] });
  expect(await pull()).toEqual([]);
  await broker.advance(MINUTE);
  expect(await pull()).toMatchObject([{ data: "later", effectTime }]);
});

test("each status has its outcome, and the log of a failure is kept as text", async () => {
  const topic = unique();
  const { pull, report } = instance(topic);
  await produce(topic, "handed back", "failed", "timed out");
  const [handedBack, failed, timedOut] = await pull();
  const log = "<br>java.lang.NullPointerException: <b>sku</b>";
  await Promise.all([report([handedBack], 0), report([failed], 3, log), report([timedOut], 4)]);
  expect(await deliveryOf(handedBack)).toMatchObject({ state: "pending", attempts: 0 });
  for (const [message, error] of [
    [failed, log],
    [timedOut, "The handler timed out."],
  ]) {
    const { state, history } = await deliveryOf(message);
    expect([state, history.at(-1).error]).toEqual(["retrying", error]);
  }
});

test("a cause is titled with what the handler said, without the client's wrapping", async () => {
  const topic = unique();
  await broker.putGroup(topic, "stock", { maxRetries: 0 });
  const { pull, report } = instance(topic);
  const logs = ["consume error: null", "null", "consume error: Stock is low", "Stock is low", "库存不足<br>请重试"];
  await produce(topic, ...logs);
  for (const [index, message] of (await pull()).entries()) {
    await report([message], 3, `${message.data}<br>Other : IP = 10.0.0.${index}, instanceUuid = ${unique()}`);
  }
  const titles = async () => (await broker.get(`/errors?topic=${topic}`)).errors.map(({ title }: any) => title).sort();
  await expect
    .poll(titles)
    .toEqual([
      "Stock is low",
      "The handler failed, and gave no reason",
      "The handler threw an exception that has no message",
      "库存不足 请重试",
    ]);
});

test("a repeated result, or one from another instance, changes nothing", async () => {
  const topic = unique();
  const [holder, stranger] = [instance(topic), instance(topic)];
  await produce(topic, "a");
  const messages = await holder.pull();
  expect(await stranger.report(messages, 3)).toEqual(DONE);
  expect((await deliveryOf(messages[0])).state).toBe("processing");
  await holder.report(messages, 2);
  expect(await holder.report([...messages, { id: 1, topic: "gone" }], 3)).toEqual(DONE);
  expect(await deliveryOf(messages[0])).toMatchObject({ state: "succeeded", attempts: 1 });
});

test("a token works only on its own topics, and one refused topic does not stop the others", async () => {
  const [topic, foreign] = [unique(), unique()];
  const { token } = await broker.post("/tokens", { name: unique(), scopes: ["consume"], topics: [topic] });
  const limited = { token };
  const { self, pull } = instance(topic);
  await Promise.all([produce(topic, "own"), produce(foreign, "foreign")]);
  self.topicList.push(foreign, "not a name");
  expect(await call("registry", self, limited)).toMatchObject({ code: 500, msg: expect.stringContaining(foreign) });
  expect(await pull(limited)).toMatchObject([{ data: "own" }]);
  expect((await call("pullAndLock", { ...self, topicList: [foreign] }, limited)).code).toBe(402);
  expect((await call("produce", { messageList: [{ topic, data: "" }] }, limited)).code).toBe(500);
  expect((await instance(foreign).report([{ id: 1, topic: foreign }], 2, "", limited)).code).toBe(500);
});

test("the good messages of a mixed call are stored once, however often and wherever the client repeats it", async () => {
  const [topic, second, foreign] = [unique(), unique(), unique()];
  const { token } = await broker.post("/tokens", { name: unique(), scopes: ["publish"], topics: [topic, second] });
  const bad = [
    [{ topic: "has space", data: "" }, "A topic's name"],
    [{ topic: foreign, data: "" }, "does not cover"],
    [{ topic, data: "x".repeat(2 ** 20 + 1) }, "body limit"],
    [{ topic, data: "\ud800" }, "surrogate"],
    [{ topic, effectTime: 9e15 }, "3,650 days"],
  ] as const;
  for (const [message, cause] of bad) {
    const messageList = [{ topic, data: cause }, message, { topic: second, data: cause }];
    for (const { url } of [broker, other, broker]) {
      const { code, msg } = await call("produce", { messageList }, { url, token });
      expect([code, msg]).toEqual([500, expect.stringMatching(`others are stored. messageList\\[1].*${cause}`)]);
    }
  }
  for (const name of [topic, second]) {
    expect((await broker.pull(name, "check")).map(({ data }) => data)).toEqual(bad.map(([, cause]) => cause));
  }
});

test("a call that a full group refuses in part says which topics were stored", async () => {
  const [full, other] = [unique(), unique()];
  await broker.putGroup(full, "g", { maxLength: 1, overflow: "reject" });
  await broker.publish(full, { data: "first" });
  const { msg } = await call("produce", { messageList: [{ topic: full }, { topic: other }] });
  expect(msg).toContain(`messages to "${other}" are stored`);
});

test("an equal mixed call is stored again once the client's repeats are over", async () => {
  const topic = unique();
  const request = { messageList: [{ topic, data: "tick" }, { topic: "has space" }] };
  await call("produce", request);
  await broker.advance(12_000);
  await call("produce", request);
  expect(await broker.pull(topic, "check")).toHaveLength(2);
});

test("a produce is held until the database is back, and only the topic that failed is written again", async () => {
  const [topic, second] = [unique(), unique()];
  const publish = vi.spyOn(broker.broker.engine.publisher, "publish").mockRejectedValueOnce(unavailable("read-only"));
  onTestFinished(() => publish.mockRestore());
  expect(await call("produce", { messageList: [{ topic }, { topic: second }] })).toEqual(DONE);
  expect([await broker.pull(topic, "check"), await broker.pull(second, "check")]).toMatchObject([[{}], [{}]]);
});

test("equal calls that succeed are all stored", async () => {
  const topic = unique();
  const request = { messageList: [{ topic, data: "tick", effectTime: 1 }] };
  expect([await call("produce", request), await call("produce", request)]).toEqual([DONE, DONE]);
  expect(await broker.pull(topic, "check")).toHaveLength(2);
});

test("a bad result does not keep the others of its call from being taken", async () => {
  const topic = unique();
  const { self, pull } = instance(topic);
  await produce(topic, "a");
  const [message] = await pull();
  const good = { ...message, status: 2, consumeInstanceUuid: self.instanceUuid };
  const answer = await call("consume", { messageList: [{ ...good, id: 1, status: 7 }, good] });
  expect(answer).toMatchObject({ code: 500, msg: expect.stringContaining("messageList[0]") });
  expect((await deliveryOf(message)).state).toBe("succeeded");
});

test("an application that only produces registers and leaves, with a token that can only publish", async () => {
  const { token } = await broker.post("/tokens", { name: unique(), scopes: ["publish"] });
  const self = { appname: "shop", instanceUuid: unique(), topicList: [] };
  expect([await call("registry", self, { token }), await call("registryRemove", self, { token })]).toEqual([
    DONE,
    DONE,
  ]);
  expect((await call("registry", { ...self, topicList: [unique()] }, { token })).msg).toContain("right to consume");
});

test("the older token header, the usual address endings and a proxy's whole address work", async () => {
  const { self } = instance(unique());
  const app = createApi(broker.broker, (_, response) => response.writeHead(404).end("the console"));
  const origin = await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => drain(app));
  for (const ending of ["/", "/xxl-mq-admin", "/xxl-mq-admin/", "/xxl-mq", "/xxl-mq/"]) {
    expect(await call("registry", self, { url: origin + ending, header: "XXL_MQ_ACCESS_TOKEN" })).toEqual(DONE);
  }
  const path = "http://mq.example.com/xxl-mq-admin/openapi/registry";
  const request = http.request(origin, { method: "POST", path, headers: { "xxl-mq-access-token": TOKEN } });
  const [response] = await once(request.end(JSON.stringify(self)), "response");
  expect(await json(response)).toEqual(DONE);
});

test.each(["registry", "registryRemove", "produce", "pullPreCheck", "pullAndLock", "consume"])(
  "%s refuses a wrong token",
  async (name) => {
    const answer = await call(name, { ...instance("a").self, messageList: [] }, { token: "no" });
    expect(answer).toEqual({ code: 500, msg: expect.stringContaining("access token"), data: null });
  },
);

test.each([
  ["registry", { instanceUuid: "i", topicList: ["a"] }, 401, "appname"],
  ["pullAndLock", { appname: "a", instanceUuid: "i", topicList: [] }, 401, "topicList"],
  ["produce", "{oops", 500, "not valid JSON"],
  ["consume", { messageList: [{ id: 1, topic: "a", status: 7, consumeInstanceUuid: "i" }] }, 500, "status"],
  ["consume", { messageList: [{ id: 1, topic: "a", status: 2 }] }, 500, "consumeInstanceUuid"],
  ["publish", {}, 500, "no such call"],
  ["", { service: "broker" }, 500, "upgrade"],
])("the bad call %s %j is answered with its code and cause", async (name, body, code, cause) => {
  expect(await call(name, body)).toEqual({ code, msg: expect.stringContaining(cause), data: null });
});
