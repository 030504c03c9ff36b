import { once } from "node:events";
import http from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { groupPath, TOKEN, topicPath, unique } from "../support/broker.ts";
import { bodies, only, sharedBroker, texts } from "./support.ts";

const mq = sharedBroker();
const send = (topic: string, body: unknown, headers?: Record<string, string>) =>
  mq.request("POST", `${topicPath(topic)}/messages`, body, headers);

describe("bodies", () => {
  test("JSON data keeps its source text through a pull and a redrive", async () => {
    const topic = await mq.topicWith();
    const source = '{"orderId": 9007199254740993, "price": 1.0, "2": 0, "1": 0}';
    expect((await send(topic, `{"key": 9007199254740993, "data":  ${source} }`)).status).toBe(201);
    const [first] = await mq.pull(topic, "g");
    expect(first).toMatchObject({ data: source, key: "9007199254740993", contentType: "application/json" });
    await mq.ack([first], "dead");
    await mq.post(`/messages/${first.id}/redrive`);
    expect(bodies(await mq.pull(topic, "g"))).toEqual([source]);
  });

  test("each message of a batch keeps its own source, whatever its type", async () => {
    const topic = await mq.topicWith();
    const sources = ['[1.50, {"data": [2]}]', "1e400", "false", "-0", '{"a":"\\ud800"}'];
    const messages = [
      ...sources.map((data) => `{"headers":{"data":"x"},"data":${data}}`),
      '{"data":{"x":1},"d\\u0061ta":"last wins"}',
    ];
    await send(topic, `{"messages":[${messages.join(",")}]}`);
    expect(bodies(await mq.pull(topic, "g"))).toEqual([...sources, "last wins"]);
  });

  test("text and bytes come back exactly, from memory and from the database", async () => {
    const topic = await mq.topicWith();
    const bytes = Buffer.from(Array.from({ length: 9000 }, (_, index) => index % 256)).toString("base64");
    const messages = [
      { data: "" },
      { data: "\ufeff'\"\\\0\x1a?;-- 订单 😀" },
      { data: "😀".repeat(5000) },
      { dataBase64: bytes },
      { dataBase64: "" },
    ];
    await mq.publish(topic, ...messages);
    await mq.putGroup(topic, "late", { from: "earliest" });
    for (const group of ["g", "late"]) expect(await mq.pull(topic, group)).toMatchObject(messages);
  });

  test("Base64 may be wrapped, unpadded or URL-safe", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, { dataBase64: "+/8=\n" }, { dataBase64: "-_8" });
    expect((await mq.pull(topic, "g")).map((delivery) => delivery.dataBase64)).toEqual(["+/8=", "+/8="]);
  });

  test("headers pass through, whatever their names", async () => {
    const topic = await mq.topicWith();
    await send(topic, '{"data":"x","contentType":"text/csv","headers":{"__proto__":"a","constructor":"b"}}');
    const { text } = await mq.request("POST", `${groupPath(topic, "g")}/pull`);
    expect(text).toContain('"contentType":"text/csv","headers":{"__proto__":"a","constructor":"b"}');
  });

  test("a request of 15 bodies of 1 MiB is stored, and a pull returns at most 16 MiB", async () => {
    const topic = await mq.topicWith();
    const data = "'".repeat(1 << 20);
    await mq.publish(topic, ...Array(15).fill({ data }));
    await mq.publish(topic, ...Array(3).fill({ data }));
    const { text, body } = await mq.request("POST", `${groupPath(topic, "g")}/pull`, { max: 100 });
    expect(text.length).toBeLessThanOrEqual(16 << 20);
    expect(body.deliveries).toHaveLength(15);
    expect(bodies(await mq.pull(topic, "g")).map((rest) => rest === data)).toEqual([true, true, true]);
  });

  test("keyPath fills a missing key from the body", async () => {
    const topic = await mq.topicWith();
    await mq.put(topicPath(topic), { keyPath: "order.id" });
    const data = [
      '{"order":{"id":9007199254740993}}',
      '{"id":1,"order":{"id":"A-1"}}',
      '{"order":{"id":{}}}',
      "[".repeat(50_000),
      "plain",
    ];
    await mq.publish(topic, ...data.map((text) => ({ data: text })), { data: data[0], key: "own" });
    expect((await mq.pull(topic, "g")).map(({ key }) => key)).toEqual([
      "9007199254740993",
      "A-1",
      undefined,
      undefined,
      undefined,
      "own",
    ]);
  });
});

describe("bad input", () => {
  test.each([
    [{}, 400, "exactly one of data and dataBase64"],
    [{ data: "a", dataBase64: "YQ==" }, 400, "exactly one"],
    [{ data: "a", delay: 5 }, 400, 'Unknown field "delay"'],
    [{ messages: [{ data: "a" }, { dta: "b" }] }, 400, '"messages[1].dta"'],
    [{ messages: [] }, 400, '"messages" needs at least 1'],
    [{ messages: texts(1001) }, 400, "limit of 1000"],
    [{ data: "a", delayMs: 1e18 }, 400, '"delayMs" must be a whole number'],
    [{ data: "a", delayMs: "5" }, 400, '"delayMs"'],
    [{ data: "a", delayMs: 1, delayLevel: 1 }, 400, "only one of"],
    [{ data: "a", delayLevel: 19 }, 400, "1 to 18"],
    [{ data: "a", deliverAt: 1_900_000_000 }, 400, "looks like seconds"],
    [{ data: "a", deliverAt: "2030-01-01T00:00:00" }, 400, "no time zone"],
    [{ data: "a", deliverAt: "2030-02-30T00:00:00Z" }, 400, "not a real date"],
    [{ data: "a", deliverAt: "2130-01-01T00:00:00Z" }, 400, "3,650 days"],
    [{ data: "\ud800" }, 400, "surrogate"],
    [{ data: "a", key: "订".repeat(86) }, 400, "255 bytes"],
    [{ data: "a", headers: { n: 1 } }, 400, "strings to strings"],
    [{ dataBase64: "not base64!" }, 400, "not Base64"],
    [{ data: "a", onlyGroups: ["nobody"] }, 404, '"nobody"'],
    [{ messages: [{ data: "a" }, { data: "x".repeat((1 << 20) + 1) }] }, 413, '"messages[1].data"'],
    [`{"data":${"[".repeat(200)}${"]".repeat(200)}}`, 400, "128 levels"],
    ['{"data": "a",}', 400, "not valid JSON"],
    ["null", 400, "body"],
    [new Uint8Array([0x7b, 0xff, 0x7d]), 400, "UTF-8"],
  ])("case %# is refused by name, and stores nothing", async (body, status, words) => {
    const topic = await mq.topicWith();
    const response = await send(topic, body);
    expect([response.status, response.body.detail]).toEqual([status, expect.stringContaining(words)]);
    expect(response.headers.get("content-type")).toContain("application/problem+json");
    expect(await mq.counts(topic, "g")).toEqual(only({}));
  });

  test("a compressed body is refused as that", async () => {
    const { status, body } = await send(unique(), gzipSync('{"data":"a"}'), { "content-encoding": "gzip" });
    expect([status, body.detail]).toEqual([400, expect.stringContaining("compressed")]);
  });

  test.each(["/", "http://mq.example.com", "http://mq.example.com/"])("a route is found after %s", async (before) => {
    const topic = await mq.topicWith();
    const path = `${before}/api/v1/topics/${topic}/messages`;
    const request = http.request(mq.url, { method: "POST", path, headers: { authorization: `Bearer ${TOKEN}` } });
    const [response] = await once(request.end('{"data":"a"}'), "response");
    expect(response.resume().statusCode).toBe(201);
    expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1 }));
  });

  test("null means left out, and neither Content-Type nor a BOM matters", async () => {
    const topic = await mq.topicWith();
    for (const type of ["application/x-www-form-urlencoded", "nonsense", "text/plain; charset=latin1"]) {
      expect(
        (await send(topic, '\ufeff{"data":"é","key":null,"delayMs":null,"messages":null}', { "content-type": type }))
          .status,
      ).toBe(201);
    }
    expect(bodies(await mq.pull(topic, "g"))).toEqual(["é", "é", "é"]);
  });

  test("a refused request does not fail those that share its transaction", async () => {
    const topic = await mq.topicWith();
    const answers = await Promise.all(
      texts(40).map((message, index) => send(topic, index % 2 ? { ...message, onlyGroups: ["x"] } : message)),
    );
    expect(answers.map(({ status }) => status)).toEqual(texts(40).map((_, index) => (index % 2 ? 404 : 201)));
    expect(await mq.counts(topic, "g")).toEqual(only({ pending: 20 }));
  });

  test("a publish may create at most 20,000 deliveries", async () => {
    const topic = unique();
    for (let group = 0; group < 21; group++) await mq.putGroup(topic, `g${group}`);
    expect((await send(topic, { messages: texts(1000) })).body.detail).toContain("20000 deliveries");
  });
});

describe("repeats", () => {
  test("an Idempotency-Key gives the first answer to concurrent repeats on two nodes, for 24 hours", async () => {
    const topic = await mq.topicWith();
    const other = await mq.addNode();
    const body = { messages: [...texts(3), { data: "d", dedupKey: "d" }, { data: "d", dedupKey: "d" }] };
    const headers = { "idempotency-key": "once" };
    const answers = await Promise.all(
      [mq, other, mq, other, mq, other].map((node) => node.post(`${topicPath(topic)}/messages`, body, headers)),
    );
    for (const answer of answers) expect(answer).toEqual(answers[0]);
    expect(await mq.counts(topic, "g")).toEqual(only({ pending: 4 }));
    expect((await send(topic, { data: "other" }, headers)).body).toMatchObject({
      status: 409,
      code: "idempotency_conflict",
    });
    await mq.advance(24 * 3_600_000);
    expect((await send(topic, { data: "other" }, headers)).status).toBe(201);
  });

  test("a repeat gets the first answer even though the group has filled up, and spares its neighbours", async () => {
    const [topic, other] = [await mq.topicWith({ maxLength: 1, overflow: "reject" }), await mq.topicWith()];
    const send = (to: string, key: string) =>
      mq.post(`/topics/${to}/messages`, { data: key }, { "idempotency-key": key });
    const first = await Promise.all([send(topic, "a"), send(other, "a")]);
    for (const to of [topic, other]) {
      const [repeat] = await Promise.all([send(to, "a"), send(other, `beside ${to}`)]);
      expect(repeat).toEqual(first[to === topic ? 0 : 1]);
    }
    await expect(send(topic, "b")).rejects.toThrow("group_full");
    expect(bodies(await mq.pull(other, "g"))).toEqual(["a", `beside ${topic}`, `beside ${other}`]);
  });

  test("a refused request does not use up its keys", async () => {
    const topic = await mq.topicWith({ maxLength: 1, overflow: "reject" });
    await mq.publish(topic, { data: "first" });
    const again = () => send(topic, { data: "second", dedupKey: "k" }, { "idempotency-key": "k" });
    expect((await again()).status).toBe(429);
    await mq.pull(topic, "g");
    expect((await again()).body.messages[0].duplicate).toBe(false);
  });

  test("a dedupKey holds within a batch, between racing nodes, and for its window only", async () => {
    const topic = await mq.topicWith();
    await mq.put(topicPath(topic), { dedupWindowMs: 60_000 });
    const other = await mq.addNode();
    const keys = ["a", "A", "a ", "a"];
    const race = [mq, other, mq, other].map((node, turn) =>
      node.post(`${topicPath(topic)}/messages`, {
        messages: (turn % 2 ? keys : keys.toReversed()).map((dedupKey) => ({ data: dedupKey, dedupKey })),
      }),
    );
    const results = (await Promise.all(race)).flatMap(({ messages }) => messages);
    expect(results.filter(({ duplicate }) => !duplicate)).toHaveLength(3);
    expect(new Set(results.map(({ id }) => id)).size).toBe(3);
    await mq.advance(60_000);
    expect((await send(topic, { data: "a", dedupKey: "a" })).body.messages[0].duplicate).toBe(false);
  });

  test.each([{}, { maxLength: 1, overflow: "reject" }])(
    "a topic's first repeated dedupKey is a duplicate, in a group with %j",
    async (settings) => {
      const topic = await mq.topicWith();
      await mq.putGroup(topic, "g", settings);
      const [id] = await mq.publish(topic, { data: "first", dedupKey: "k" });
      expect((await send(topic, { data: "again", dedupKey: "k" })).body.messages).toMatchObject([
        { id, duplicate: true },
      ]);
      expect(bodies(await mq.pull(topic, "g"))).toEqual(["first"]);
    },
  );

  test("an empty dedupKey is no key", async () => {
    const topic = await mq.topicWith();
    expect(new Set(await mq.publish(topic, ...texts(2, { dedupKey: "" }))).size).toBe(2);
  });
});

describe("delays", () => {
  test("each kind of delay holds a message until it is due, and a past time means now", async () => {
    const topic = await mq.topicWith();
    const inAnHour = new Date(mq.broker.clock.now() + 9 * 3_600_000).toISOString().replace("Z", "+08:00");
    await mq.publish(
      topic,
      { data: "30 days", delayMs: 30 * 86_400_000 },
      { data: "hour", deliverAt: inAnHour },
      { data: "level 5", delayLevel: 5 },
      { data: "past", deliverAt: "2020-01-01T00:00:00Z" },
    );
    const due = async (ms: number) => {
      await mq.advance(ms);
      return bodies(await mq.pull(topic, "g", { autoAck: true }));
    };
    expect(await mq.counts(topic, "g")).toEqual(only({ scheduled: 3, pending: 1 }));
    expect(await due(50_000)).toEqual(["past"]);
    expect(await due(10_000)).toEqual(["level 5"]);
    expect(await due(3_500_000)).toEqual([]);
    expect(await due(40_000)).toEqual(["hour"]);
    expect(await due(29 * 86_400_000)).toEqual([]);
    expect(await due(86_400_000)).toEqual(["30 days"]);
  });

  test("a long poll wakes for a delayed message, and never early", async () => {
    const topic = await mq.topicWith();
    const waiting = mq.pull(topic, "g", { waitMs: 20_000, leaseMs: 1000 });
    await mq.publish(topic, { data: "later", delayMs: 300 });
    const [{ publishedAt, leaseExpiresAt }] = await waiting;
    expect(Date.parse(leaseExpiresAt) - 1000 - Date.parse(publishedAt)).toBeGreaterThanOrEqual(300);
  });

  test("the oldest due comes first", async () => {
    const topic = await mq.topicWith();
    await mq.publish(topic, { data: "c", delayMs: 20_000 }, { data: "b", delayMs: 10_000 }, { data: "a" });
    await mq.advance(30_000);
    await mq.publish(topic, { data: "d" });
    expect(bodies(await mq.pull(topic, "g"))).toEqual(["a", "b", "c", "d"]);
  });
});
