import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readDefinitions } from "../../cli/rabbitmq/definitions.ts";
import { planImport } from "../../cli/rabbitmq/plan.ts";

/** Exported by RabbitMQ 4.2. */
const EXPORT = readFileSync(new URL("fixtures/definitions.json", import.meta.url));

const planOf = (json: object, chosen = {}) =>
  planImport(readDefinitions(Buffer.from(JSON.stringify(json))), new Map(Object.entries(chosen)));
const topicsOf = (names: string[], chosen = {}) =>
  Object.fromEntries(
    planOf({ vhosts: names.map((name) => ({ name })) }, chosen).topics.map((plan) => [plan.virtualHost, plan.topic]),
  );

test("an export is planned whole, and what is left out is listed", () => {
  const { topics, skipped } = planImport(readDefinitions(EXPORT));
  const shop = topics.find(({ virtualHost }) => virtualHost === "/prod")!;
  expect(shop.defaultQueueType).toBe("quorum");
  expect([...shop.exchanges.keys()]).toEqual(["dlx", "orders", "regions", "unrouted"]);
  expect([shop.queues.size, shop.bindings.length]).toEqual([5, 6]);
  expect(shop.policies.get("dead-letters")).toEqual({
    pattern: "^orders\\.",
    applyTo: "queues",
    priority: 1,
    definition: { "dead-letter-exchange": "dlx", "delivery-limit": 2, "message-ttl": 3_600_000 },
  });
  expect(skipped.map(({ kind, name }) => `${kind}: ${name}`)).toEqual([
    "policy keys: dead-letters",
    "exchange: spread",
    "binding: spread → orders.eu/stock",
    "operator_policy: cap",
    "topic permission: shop on orders",
    "user: guest",
    "user: shop",
  ]);
});

test("no two virtual hosts share a topic", () => {
  expect(topicsOf(["/prod", "prod", "/", "amqp", "a/b c", "/订单/", "//"])).toEqual({
    "/": "amqp",
    amqp: "amqp-2",
    prod: "prod",
    "/prod": "prod-2",
    "a/b c": "a-b-c",
    "/订单/": "订单",
    "//": "vhost",
  });
  expect(topicsOf(["/prod", "prod"], { "/prod": "prod" })).toEqual({ "/prod": "prod", prod: "prod-2" });
  expect(() => topicsOf(["a", "b"], { a: "x", b: "x" })).toThrow("cannot share");
  expect(() => topicsOf(["a"], { typo: "x" })).toThrow('no virtual host "typo"');
});

test("the export of one virtual host, from an old RabbitMQ, is read", () => {
  const queues = [
    { name: "q", durable: true, auto_delete: false, arguments: [] },
    { name: "..", arguments: {} },
  ];
  const policies = [{ name: "p", pattern: "(?i)q", definition: { expires: 5 } }];
  const { topics, skipped } = planOf({ queues, policies });
  expect(topics.map(({ topic, queues }) => [topic, [...queues.keys()]])).toEqual([["amqp", ["q"]]]);
  expect(skipped.map(({ reason }) => reason)).toEqual([
    "Its pattern must be a regular expression as JavaScript writes it.",
    'Its name must be 1 to 255 bytes, and not "." or "..".',
  ]);
  expect(planOf({ original_vhost_name: "/prod", queues }).topics[0]?.topic).toBe("prod");
});

test("a file from Windows is read, and any other file is refused with the cause", () => {
  expect(readDefinitions(Buffer.from(`\uFEFF${EXPORT}`.replaceAll("\n", "\r\n")))).toEqual(readDefinitions(EXPORT));
  expect(() => readDefinitions(Buffer.from(`\uFEFF${EXPORT}`, "utf16le"))).toThrow("Save it as UTF-8");
  expect(() => readDefinitions(EXPORT.subarray(0, 99))).toThrow("not JSON");
  expect(() => planOf({ topics: [] })).toThrow("not RabbitMQ's export");
  expect(() => planOf({ queues: [{ name: "q", durable: "yes" }] })).toThrow("queues[0].durable");
});
