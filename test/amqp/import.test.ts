import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { readDefinitions } from "../../cli/rabbitmq/definitions.ts";
import { toJavaScriptPattern } from "../../cli/rabbitmq/pattern.ts";
import { planImport } from "../../cli/rabbitmq/plan.ts";
import { runCli } from "../support/process.ts";
import { amqpBroker, connect } from "./support.ts";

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

test.each([
  [String.raw`^(?!amq\.).*\d$`, String.raw`^(?!amq\.).*\d$`],
  [String.raw`\A[[:alpha:]_]+\z`, "^[a-zA-Z_]+$"],
  [String.raw`\Qa.b\E(?P<n>[]x])\\A`, String.raw`a\.b(?<n>[\]x])\\A`],
  [String.raw`\p{L}`, undefined],
  [String.raw`\x{41}`, undefined],
  ["[[:^digit:]]", undefined],
])("the pattern %s keeps its meaning, or is left out", (given, rewritten) => {
  expect(toJavaScriptPattern(given)).toBe(rewritten);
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

test("numbers that parsing would change are imported as they were exported", async () => {
  const mq = await amqpBroker();
  const folder = mkdtempSync(path.join(tmpdir(), "glassmq-import-"));
  onTestFinished(() => mq.stop().then(() => rmSync(folder, { recursive: true })));
  const values = { odd: "1234567890123456789", even: "1234567890123456788", double: "1.0", integer: "1" };
  const queues = Object.keys(values).map(
    (name) => `{"name": "${name}", "arguments": {"x-max-length": 9223372036854775807}}`,
  );
  const bindings = Object.entries(values).map(
    ([name, value]) =>
      `{"source": "amq.headers", "destination": "${name}", "destination_type": "queue", "arguments": {"v": ${value}}}`,
  );
  const policy = '{"name": "p", "pattern": ".", "definition": {"max-length-bytes": 9223372036854775807}}';
  const file = path.join(folder, "definitions.json");
  writeFileSync(file, `{"queues": [${queues}], "bindings": [${bindings}], "policies": [${policy}]}`);
  const env = { GLASSMQ_URL: mq.url, GLASSMQ_TOKEN: mq.password };
  expect((await runCli(["import", "rabbitmq", file], { env })).stdout).toMatch(/amqp +0 +4 +4 +1\n\nAn export/);

  const { channel } = await connect(mq, "/");
  await channel.assertQueue("odd", { arguments: { "x-max-length": { "!": "long", value: 2n ** 63n - 1n } } });
  channel.publish("amq.headers", "", Buffer.from(""), { headers: { v: { "!": "long", value: BigInt(values.odd) } } });
  channel.publish("amq.headers", "", Buffer.from(""), { headers: { v: { "!": "double", value: 1 } } });
  await channel.waitForConfirms();
  const counts = await Promise.all(Object.keys(values).map((name) => channel.checkQueue(name)));
  expect(counts.map(({ messageCount }) => messageCount)).toEqual([1, 0, 1, 0]);
});

test("a file from Windows is read, and any other file is refused with the cause", () => {
  expect(readDefinitions(Buffer.from(`\uFEFF${EXPORT}`.replaceAll("\n", "\r\n")))).toEqual(readDefinitions(EXPORT));
  expect(() => readDefinitions(Buffer.from(`\uFEFF${EXPORT}`, "utf16le"))).toThrow("Save it as UTF-8");
  expect(() => readDefinitions(EXPORT.subarray(0, 99))).toThrow("not JSON");
  expect(() => planOf({ topics: [] })).toThrow("not RabbitMQ's export");
  expect(() => planOf({ queues: [{ name: "q", durable: "yes" }] })).toThrow("queues[0].durable");
});

test("an imported topology routes as it did, takes its application's declares, and can be imported again", async () => {
  const mq = await amqpBroker();
  onTestFinished(() => mq.stop());
  const file = fileURLToPath(new URL("fixtures/definitions.json", import.meta.url));
  const env = { GLASSMQ_URL: mq.url, GLASSMQ_TOKEN: mq.password };
  const run = () => runCli(["import", "rabbitmq", file, "--rename", "/prod=shop"], { env });
  const first = await run();
  expect(first).toMatchObject({ code: 0, stderr: "" });
  expect(first.stdout).toMatch(/\/prod +shop +4 +5 +6 +2\n/);
  expect(first.stdout).toContain('exchange "spread" in /prod: GlassMQ has no exchange of type x-local-random.');

  const { channel } = await connect(mq, "shop");
  await channel.assertQueue("orders.billing");
  await channel.assertExchange("orders", "topic");
  channel.publish("orders", "order.paid", Buffer.from("paid"), { headers: { region: "eu", tier: 1 } });
  channel.publish("orders", "refund", Buffer.from("unrouted"));
  await channel.waitForConfirms();
  for (let attempt = 0; attempt < 3; attempt++) channel.nack((await channel.get("orders.billing")) as any);
  await channel.checkQueue("parked");
  const { queues } = await mq.get("/topics/shop/queues");
  expect(Object.fromEntries(queues.map(({ name, messages }: any) => [name, messages]))).toEqual({
    history: 0,
    lost: 1,
    "orders.billing": 0,
    "orders.eu/stock": 1,
    parked: 1,
  });

  expect(await run()).toMatchObject({ code: 0 });
  const [policy] = (await mq.get("/topics/shop/policies")).policies;
  await mq.put(`/topics/shop/policies/${policy.name}`, { ...policy, priority: 99 });
  await mq.put("/topics/shop/virtual-host", { defaultQueueType: "stream" });
  const changed = await run();
  expect(changed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/stream already[\s\S]*exists with other settings/),
  });
  expect((await mq.get("/topics/shop/policies")).policies[0]).toMatchObject({ priority: 99 });
  await mq.put(`/topics/shop/policies/${policy.name}`, policy);

  await channel.deleteExchange("regions");
  await channel.assertExchange("regions", "fanout");
  const second = await run();
  expect(second.code).toBe(1);
  expect(second.stdout).toMatch(
    /\/prod +shop +3 +5 +6 +2\n[\s\S]*exchange "regions" in \/prod: inequivalent arg 'type'/,
  );
});
