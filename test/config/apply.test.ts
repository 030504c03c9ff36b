import { readFileSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { AmqpListener } from "../../amqp/listener.ts";
import { mockHook } from "../alerts/mock-hook.ts";
import { connect } from "../amqp/support.ts";
import { testCli } from "../cli/support.ts";
import { groupPath } from "../support/broker.ts";

const SHOP = readFileSync(new URL("shop.yaml", import.meta.url), "utf8");
const { broker: mq, glassmq } = await testCli();
const hook = await mockHook();
afterAll(() => hook.close());
await mq.put("/alerts/channels/on-call", { target: { kind: "slack", url: `${hook.url}/secret-path` } });

const apply = (text: string, ...flags: string[]) => glassmq(["config", "apply", "-", ...flags], text);
const topicNames = async () => (await mq.get("/topics")).topics.map(({ name }: any) => name);
const lastAudit = async () => (await mq.get("/audit?limit=1")).entries[0].id;

// Each test goes on from where the one before left the broker.

test("a dry run changes nothing and exits with 2, and applying makes all that the file describes", async () => {
  const dry = await apply(SHOP, "--dry-run");
  expect(dry).toMatchObject({ code: 2, stdout: expect.stringContaining("+ group orders/stock\n    maxRetries: 8\n") });
  expect(await topicNames()).toEqual([]);

  expect(await apply(SHOP)).toMatchObject({ code: 0, stdout: dry.stdout.replace("It would make", "Made") });

  expect(await mq.get(groupPath("orders", "stock"))).toMatchObject({ retryDelayMs: 90_000 });
  expect(await mq.get(groupPath("legacy", "work queue"))).toMatchObject({
    ...{ ttlMs: 60_000, maxRetries: 5, ratePerSecond: 50, queue: { type: "quorum" } },
  });
  await mq.post("/topics/orders/schedules/nightly/run");
  expect(await mq.pull("orders", "007")).toMatchObject([
    { key: "42", contentType: "application/json", data: '{"account":12345678901234567890,"fee":1.10,"zip":"01234"}' },
  ]);
});

test("an export has no secret and nothing temporary, and applying it changes nothing", async () => {
  await mq.putGroup("orders", "broadcast-1", { expiresAfterMs: 600_000 });
  await mq.put("/topics/legacy/queues/replies", { autoDelete: true });
  await mq.put("/topics/legacy/bindings", { source: "events", destination: "replies" });
  const { stdout, stderr } = await glassmq(["config", "export"]);
  expect(stdout).not.toMatch(/secret-path|broadcast-1|replies/);
  expect(stdout).toContain("    groups:\n      work queue:\n        ratePerSecond: 50\n    policies:");
  expect(stderr).toContain("Left out as temporary: 2");

  const before = await lastAudit();
  expect(await apply(stdout, "--prune")).toMatchObject({ code: 0, stdout: "Nothing to change.\n" });
  expect(await lastAudit()).toBe(before);
});

test("what the broker would refuse is found by line, before anything is changed", async () => {
  const file = SHOP.replace("  clicks:", "  new-topic:\n  clicks:")
    .replace("{ maxAgeMs: 7d }", "{ partitions: 4 }")
    .replace("keyPath: order.id", "stream: {}")
    .replace("{ type: topic }", "{ type: direct }")
    .replace("source: events", "source: event")
    .replace("[on-call]", "[nobody]");
  const { code, stderr } = await apply(file);
  expect(code).toBe(1);
  expect(stderr.match(/line \d+: \S+ \S+ \S+/g)).toEqual([
    'line 8: "stream" can be',
    'line 27: "stream.partitions" is 1',
    'line 33: "type" is "topic"',
    "line 41: There is no",
    "line 45: There is no",
  ]);
  expect(await topicNames()).not.toContain("new-topic");
});

test("a setting changed by hand goes back, a pause stays, and pruning keeps each backlog until it is forced", async () => {
  await mq.putGroup("orders", "stock", { leaseMs: 5000, paused: true });
  await mq.putGroup("orders", "idle", { from: "latest" });
  await mq.putGroup("empty", "g");
  await mq.publish("waiting", { data: "for its first group" });
  await mq.publish("clicks", { data: "in the stream" });
  const file = SHOP.replace("      007:\n", "").replace(/ {2}orders\.dead:\n {2}clicks:\n.*\n/, "");

  const { code, stdout, stderr } = await apply(file, "--prune");

  expect(stdout.split("\n").filter((line) => !line.startsWith("- alert rule"))).toEqual([
    "~ group orders/stock",
    "    leaseMs: 5000 -> 30000",
    "! group orders/007 stays, as it has 1 unfinished and 0 dead deliveries",
    "- group orders/idle",
    "! topic clicks stays, as it has messages in its stream",
    "- topic empty",
    "! topic waiting stays, as it has messages that no group has got",
    "Made 9 changes. Kept 3 backlogs, which --force would remove too.",
    "",
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("orders/stock is paused")]);
  expect(await mq.get(groupPath("orders", "stock"))).toMatchObject({ leaseMs: 30_000, paused: true });
  expect(await topicNames()).toEqual(["clicks", "legacy", "orders", "orders.dead", "waiting"]);

  expect((await apply(file, "--prune", "--force")).code).toBe(0);
  expect(await topicNames()).toEqual(["legacy", "orders", "orders.dead"]);
});

test("a text of only spaces and line breaks is exported unchanged", async () => {
  await mq.put("/topics/blank/schedules/tick", { cron: "@daily", message: { data: "  \n" } });
  onTestFinished(() => mq.delete("/topics/blank?force=true"));
  const { stdout } = await glassmq(["config", "export"]);
  expect(await apply(stdout)).toMatchObject({ code: 0, stdout: "Nothing to change.\n" });
});

test("arguments that JSON has no form for are exported with a tag, and applied unchanged elsewhere", async () => {
  const listener = new AmqpListener(mq.broker);
  const port = await listener.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => listener.stop());
  const { channel } = await connect({ port }, "typed");
  const endless = { arguments: { "x-max-length-bytes": { "!": "long", value: 2n ** 63n - 1n } } };
  const headers = {
    tenant: { "!": "long", value: 9007199254740993n },
    rate: { "!": "double", value: 1 },
    price: { "!": "decimal", value: { places: 2, digits: 150 } },
    since: { "!": "timestamp", value: 1_700_000_000 },
    nested: [{ mark: Buffer.from([255]) }],
    text: "9007199254740993",
  };
  await channel.assertQueue("q", endless);
  await channel.bindQueue("q", "amq.headers", "", headers);

  const { stdout } = await glassmq(["config", "export"]);
  expect(parse(stdout).topics.typed.bindings[0].arguments).toEqual({
    tenant: { "@long": "9007199254740993" },
    rate: { "@double": "1" },
    price: { "@decimal": "1.50" },
    since: { "@timestamp": "1700000000" },
    nested: [{ mark: { "@bytes": "/w==" } }],
    text: "9007199254740993",
  });
  expect(await apply(stdout)).toMatchObject({ code: 0, stdout: "Nothing to change.\n" });

  expect((await apply(stdout.replace("  typed:", "  copy:"))).code).toBe(0);
  const copy = (await connect({ port }, "copy")).channel;
  copy.publish("amq.headers", "", Buffer.from("matches"), { headers });
  copy.publish("amq.headers", "", Buffer.from("differs"), { headers: { ...headers, tenant: "9007199254740993" } });
  await copy.waitForConfirms();
  expect(await copy.assertQueue("q", endless)).toMatchObject({ messageCount: 1 });
});

test.each([
  [{ id: { "@long": "9223372036854775808" } }, '"@long" a 64-bit integer, in quotes'],
  [{ id: { "@long": 1 } }, '"@long" a 64-bit integer, in quotes'],
  [{ id: [{ "@decimal": "21474836.48" }] }, '"@decimal" a number whose digits fit 32 bits'],
  [{ id: { "@timestamp": "2027-01-01" } }, '"@timestamp" seconds since 1970'],
  [{ id: { "@double": "" } }, '"@double" a number'],
  [{ id: { "@bytes": "!" } }, '"@bytes" base64'],
  [{ ["é".repeat(128)]: 1 }, "names of up to 255 bytes"],
])("the arguments %j are refused", async (table, fault) => {
  const { status, body } = await mq.request("PUT", "/topics/typed/queues/bad", { arguments: table });
  expect([status, body.detail]).toEqual([400, expect.stringContaining(fault)]);
});
