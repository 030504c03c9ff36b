import { describe, expect, test } from "vitest";
import { lookRoutes } from "../../contract/routes/look.ts";
import { sql } from "../../db/sql.ts";
import { listAll, query, withToken } from "../insight/support.ts";
import { sharedBroker } from "../queue/support.ts";
import { unique } from "../support/broker.ts";
import { drain, publishMany } from "../support/traffic.ts";

// With one connection, its session's counters see all that a request reads.
const mq = sharedBroker({ manualUpkeep: true, poolSize: 1 });
const fillIndex = () => mq.broker.upkeep.run("search-index");
const idsOf = (messages: any[]) => messages.map(({ id }) => id);
const find = async (q: string, api: Pick<typeof mq, "get"> = mq) =>
  lookRoutes.search.response.parse(await api.get(`/search?${query({ q })}`));

const BODIES = [
  '{"customer": {"id": "c-1"}}',
  '{"customer": {"id": "c-10"}, "note": "c-1"}',
  '{"customer": {"id": 9007199254740993}}',
  '{"customer": {"id": 9007199254740992}}',
  '{"customer": {"id": 12.50}}',
  '{"customer": {"id": "J\\u00fcrgen/\\"K\\""}}',
  '\ufeff{"customer": [{"id": "x"}, {"id": ["c-1", null]}]}',
  '{"customer.id": "007"}',
  '{"customer": {"id": 7}}',
  JSON.stringify({ customer: Array.from({ length: 300 }, (_, n) => ({ id: `many-${n}` })), padding: "x".repeat(9000) }),
  "c-1, but not JSON",
];
const FINDS = {
  "c-1": [6, 0],
  "9007199254740993": [2],
  "12.5": [4],
  "12.500": [4],
  'Jürgen/"K"': [5],
  null: [6],
  "007": [7],
  "7": [8],
  "many-299": [9],
  "C-1": [],
};

describe("a filter on a field", () => {
  test("finds the same by a scan, while stored messages are indexed, and by the index", async () => {
    const topic = await mq.topicWith();
    const publish = () => mq.publish(topic, ...BODIES.map((data) => ({ data })));
    const batches = [await publish()];
    async function check() {
      for (const [equals, places] of Object.entries(FINDS)) {
        const expected = batches.flatMap((ids) => places.map((place) => ids[place]));
        for (const more of [{ limit: 1 }, { state: "pending" }])
          expect(idsOf(await listAll(mq, { topic, field: "data.customer.id", equals, ...more })), equals).toEqual(
            expected,
          );
      }
    }
    await check();
    await mq.put(`/topics/${topic}`, { searchFields: ["data.customer.id"] });
    batches.unshift(await publish());
    expect((await mq.get(`/topics/${topic}/search-fields`)).fields).toMatchObject([{ complete: false }]);
    await check();
    await fillIndex();
    expect((await mq.get(`/topics/${topic}/search-fields`)).fields).toMatchObject([{ complete: true }]);
    await check();
  });

  test.each([[[]], [["data.n"]]])("finds a number however either side writes it, indexing %j", async (searchFields) => {
    const numbers = [
      ["10000000", "1.0E7", "1e7", "1E+7", "1e+07", "1e07", "10000000.0"],
      ["0.00001", "1e-05", "1.0E-5"],
      ["0.0000001", "1e-7"],
      ["-12500", "-1.25e4", "-1.2500E+04"],
      ["1000000000000000000000", "1e21"],
      ["0", "-0", "0.0", "0e0"],
    ];
    const topic = await mq.topicWith();
    await mq.put(`/topics/${topic}`, { searchFields });
    const publish = (texts: string[]) => mq.publish(topic, ...texts.map((n) => ({ data: `{"n": ${n}}` })));
    const found = async (equals: string) => idsOf(await listAll(mq, { topic, field: "data.n", equals })).reverse();
    await publish(['"1.00e7"', "1e70", "12500", "9007199254740992"]);
    for (const spellings of numbers) {
      const ids = await publish(spellings);
      for (const equals of spellings) expect.soft(await found(equals), equals).toEqual(ids);
    }
    const long = await publish(["9007199254740993"]);
    expect(await found("9007199254740993.0")).toEqual(long);
    expect(await found("1e999999999999")).toEqual([]);
  });

  test("that is scanned for says how far back each page got", async () => {
    const topic = await mq.topicWith();
    for (let n = 0; n < 3; n++) {
      await mq.publish(topic, { data: { customer: "c-1" } });
      await mq.advance(60_000);
    }
    const search = { topic, field: "data.customer", equals: "c-1", limit: 2 };
    const { deliveries, searchedBackTo, nextCursor } = await mq.get(`/deliveries?${query(search)}`);
    expect(nextCursor).not.toBeNull();
    expect(searchedBackTo).toBe(deliveries[1].publishedAt);
  });

  test("that is indexed reads a few rows, however many messages there are", async () => {
    const topic = await mq.topicWith();
    const ids = await publishMany(mq, topic, 3000, (n) => ({ data: { customer: `c-${n}` } }));
    await mq.put(`/topics/${topic}`, { searchFields: ["data.customer"] });
    await fillIndex();
    const rowsRead = async () =>
      (await mq.broker.db.query<any>(sql`SHOW SESSION STATUS LIKE 'Handler_read%'`)).reduce(
        (sum, { Value }) => sum + Number(Value),
        0,
      );
    const before = await rowsRead();
    expect(idsOf(await listAll(mq, { topic, field: "data.customer", equals: "c-0" }))).toEqual([ids[0]]);
    expect(idsOf((await find("customer=c-0")).messages)).toEqual([ids[0]]);
    expect((await rowsRead()) - before).toBeLessThan(1000);
  });

  test("misses nothing that was published while the field was briefly not indexed", async () => {
    const [topic, tenant] = [await mq.topicWith(), unique()];
    const ids = [];
    for (const searchFields of [["headers.tenant"], [], ["headers.tenant"]]) {
      await mq.put(`/topics/${topic}`, { searchFields });
      ids.unshift(...(await mq.publish(topic, { data: "x", headers: { tenant } })));
    }
    await fillIndex();
    expect(idsOf((await find(tenant)).messages)).toEqual(ids);
  });

  test("serves exports, operations, and messages without a delivery", async () => {
    const [topic, bare] = [await mq.topicWith(), unique()];
    const ids = await publishMany(mq, topic, 6, (n) => ({ data: { customer: n % 3 } }));
    const filter = { topic, field: "data.customer", equals: "1" };
    expect((await mq.get(`/export?${query(filter)}`)).trim().split("\n")).toHaveLength(2);
    const draft = await mq.post("/operations", { action: "cancel", filter: { ...filter, equals: 1 } });
    expect(idsOf(draft.sample)).toEqual([ids[1], ids[4]]);
    const [id] = await mq.publish(bare, { data: { customer: 1 } });
    expect(await mq.get(`/messages?${query({ ...filter, topic: bare })}`)).toMatchObject({
      messages: [{ id }],
      nextCursor: null,
    });
  });

  test("is refused on the body, and only there, to one who is denied bodies", async () => {
    const [topic, email] = [await mq.topicWith(), `${unique()}@example.com`];
    await mq.put(`/topics/${topic}`, { searchFields: ["data.email"] });
    await mq.publish(topic, { data: { email }, headers: { tenant: "a" } });
    const denied = await withToken(mq, { seesBodies: false });
    const filter = { topic, field: "data.email", equals: email };
    for (const path of ["deliveries", "export", "messages"])
      expect((await denied.request("GET", `/${path}?${query(filter)}`)).status).toBe(403);
    expect((await find(email, denied)).messages).toEqual([]);
    expect((await find(email.toUpperCase())).messages).toMatchObject([
      { match: { by: "field", field: "data.email", term: email } },
    ]);
    expect(await listAll(denied, { topic, field: "headers.tenant", equals: "a" })).toHaveLength(1);
    const { id } = await mq.post("/operations", { action: "cancel", filter, start: true });
    expect(
      JSON.stringify([await denied.get(`/operations/${id}`), await mq.get(`/audit?topic=${topic}`)]),
    ).not.toContain(email);
  });

  test("leaves no value behind a deleted message or a dropped field", async () => {
    const topic = await mq.topicWith();
    await mq.put(`/topics/${topic}`, { searchFields: ["data"] });
    const ids = await publishMany(mq, topic, 3);
    const indexed = async () =>
      (await mq.broker.db.query(sql`SELECT 1 FROM search_values WHERE message_id IN (${ids.map(Number)})`)).length;
    await drain(mq, topic, "g");
    await mq.post(`/messages/${ids[0]}/delete`);
    expect(await indexed()).toBe(2);
    await mq.put(`/topics/${topic}`, { searchFields: null });
    await fillIndex();
    expect(await indexed()).toBe(0);
  });

  test.each([
    ["GET", "/deliveries?field=data.a", '"equals"'],
    ["GET", "/deliveries?field=data.items[0].sku&equals=1", "data.items.0.sku"],
    ["GET", "/deliveries?field=data.items.*.sku&equals=1", "data.items.sku"],
    ["GET", "/deliveries?field=customer.id&equals=1", "data.customer.id"],
    ["GET", "/deliveries?only=1,x", '"only"'],
    ["GET", "/messages", '"key"'],
    ["PUT", "/topics/t", "limit of 5", { searchFields: [..."abcdef"].map((name) => `data.${name}`) }],
    ["PUT", "/topics/t", "twice", { searchFields: ["data.a", "data.a"] }],
  ])("%s %s is refused with %s", async (method, path, detail, body?: object) => {
    expect(await mq.request(method, path, body)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(detail) },
    });
  });
});

test("a text is found however JSON spells it", async () => {
  const topic = await mq.topicWith();
  const spellings = {
    Jürgen: ['"Jürgen"', '"J\\u00fcrgen"', '"J\\u00FCrgen"', '"{\\"a\\": \\"J\\\\u00fcrgen\\"}"'],
    "订单😀": ['"\\u8ba2\\u5355\\ud83d\\ude00"'],
    "a/b<c>=": ['"a\\/b\\u003cc\\u003e\\u003d"'],
  };
  await mq.publish(topic, { data: '"J\\u00f6rgen \\u00fc \\u8ba2 a b c"' });
  for (const [text, bodies] of Object.entries(spellings)) {
    const ids = await mq.publish(topic, ...bodies.map((data) => ({ data })));
    for (const more of [{}, { state: "pending" }])
      expect(idsOf(await listAll(mq, { topic, text, ...more }))).toEqual(ids.toReversed());
  }
});

describe("the search box", () => {
  test("finds a key in whatever surrounds it", async () => {
    const [id] = await mq.publish(await mq.topicWith(), { data: "x", key: "SO-1001" }, { data: "x", key: "500" });
    for (const typed of [
      "orderNo=SO-1001",
      "order SO-1001",
      "订单号：SO-1001",
      "订单SO-1001支付失败。",
      "GET /orders/SO-1001?full=1",
      "ref=SO%2D1001&x=1",
      "Order#SO-1001 failed",
      "GET /orders/SO-1001.json",
      "lock order_SO-1001 is held",
      "**SO-1001** is stuck",
      "注文SO-1001が失敗しました",
      "\x1b[31mERROR\x1b[39m \x1b[1mSO-1001\x1b[22m failed",
      '{"level":50,"msg":"failed for {\\"order\\":\\"SO-1001\\"}","pid":1}',
      "2031-01-05 09:00:01.120 ERROR 1 --- [nio-8080-exec-2] c.s.Stock : order SO-1001: failed after 3 tries, status 500.",
    ]) {
      expect(await find(typed), typed).toMatchObject({
        term: "SO-1001",
        messages: [{ id, key: "SO-1001", matchedBy: "key" }],
      });
    }
    expect(await find("order SO-1002 failed with status 500")).toMatchObject({
      certainty: "loose",
      messages: [{ key: "500" }],
    });
    expect(await find("<a id=nobody>b")).toMatchObject({ term: "a id=nobody>b", messages: [] });
    expect(await find("orderNo=SO-1002")).toMatchObject({ term: "SO-1002", messages: [] });
  });

  test("keeps the # of a key that has one", async () => {
    const [id] = await mq.publish(await mq.topicWith(), { data: "x", key: "#771055" });
    expect(await find("Order #771055 failed")).toMatchObject({ messages: [{ id }] });
  });

  test("does not let a number in a log line's text hide the key beside it", async () => {
    const [other, id] = await mq.publish(await mq.topicWith(), { data: "x" }, { data: "x", key: "SO-2002" });
    for (const typed of [
      `{"level":50,"msg":"${other} from stock service","orderNo":"SO-2002"}`,
      `Received messages: ${other}, first order SO-2002`,
      `处理消息 ${other} 次失败 订单号：SO-2002`,
    ])
      expect(await find(typed), typed).toMatchObject({ messages: [{ id }] });
    expect(await find(`Message: ${other} failed`)).toMatchObject({ certainty: "loose", messages: [{ id: other }] });
    expect(await find(`order=SO-2002 failed to send message: ${other}`)).toMatchObject({
      certainty: "likely",
      messages: [{ id }, { id: other }],
    });
  });

  test("takes a number for a message id only where nothing says otherwise", async () => {
    const [id] = await mq.publish(await mq.topicWith(), { data: "x" });
    for (const typed of [
      `orderId=${id}`,
      `order ${id}`,
      `order id: ${id}`,
      `order: id=${id}`,
      `invoices id ${id}`,
      `{"order": {"id": ${id}}}`,
      JSON.stringify(`{"order":{"id":${id}}}`),
      `Order(id=${id}, total=0.5)`,
      `Order[id=${id}]`,
      `订单号：${id}`,
      `key=${id}`,
      `took ${id} ms`,
    ])
      expect((await find(typed)).messages, typed).toEqual([]);
    for (const typed of [id!, `topic=orders id=${id}`, `queue: "payments" id=${id}`])
      expect(await find(typed), typed).toMatchObject({ certainty: "likely", messages: [{ id, matchedBy: "id" }] });
    for (const typed of [
      `msgId=${id}`,
      `WARN attempt 2 of 5 failed for message ${id} in 1 ms`,
      `https://mq.example.com/messages/${id}`,
    ])
      expect(await find(typed), typed).toMatchObject({ certainty: "exact", messages: [{ id }] });
  });
});
