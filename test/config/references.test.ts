import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { testCli } from "../cli/support.ts";
import { topicPath, unique } from "../support/broker.ts";

const { broker, glassmq } = await testCli();

const apply = (topic: string, content: object, ...flags: string[]) =>
  glassmq(["config", "apply", "-", ...flags], JSON.stringify({ topics: { [topic]: content } }));

/** From `dlx` a message reaches `parked` through `inner`, and from there `last` through `spare`. */
const topic = unique();
await broker.put(topicPath(topic), {});
const put = (path: string, body: object) => broker.put(`${topicPath(topic)}/${path}`, body);
for (const name of ["dlx", "inner", "spare", "stray"]) await put(`exchanges/${name}`, { type: "fanout" });
await put("queues/parked", { arguments: { "x-dead-letter-exchange": "spare" } });
await put("queues/last", {});
await put("bindings", { source: "dlx", destination: "inner", destinationType: "exchange" });
await put("bindings", { source: "inner", destination: "parked" });
await put("bindings", { source: "spare", destination: "last" });
await put("bindings", { source: "inner", destination: "dlx", destinationType: "exchange" });

async function pruned(content: object): Promise<string[]> {
  const { stdout, stderr } = await apply(topic, content, "--prune", "--dry-run", "--json");
  expect(stderr).toBe("");
  const { changes } = JSON.parse(stdout);
  return changes
    .filter((change: any) => change.action === "remove" && change.topic === topic)
    .map(({ name }: any) => name);
}

const queueWith = (table: object) => ({ queues: { work: { arguments: table } } });
const scheduleWith = (fields: object) => ({
  schedules: { tick: { cron: "@daily", message: { data: "x", ...fields } } },
});
const policyWith = (definition: object) => ({ policies: { all: { pattern: "^work", definition } } });

test.each([
  ["a queue's dead-letter exchange", queueWith({ "x-dead-letter-exchange": "dlx" })],
  ["an alternate exchange", { exchanges: { work: { type: "direct", arguments: { "alternate-exchange": "dlx" } } } }],
  ["a policy's dead-letter exchange", policyWith({ "dead-letter-exchange": "dlx" })],
  ["a policy's alternate exchange", policyWith({ "alternate-exchange": "dlx" })],
  ["a schedule's exchange", scheduleWith({ exchange: "dlx" })],
  ["a binding's destination", { bindings: [{ source: "amq.topic", destination: "dlx", destinationType: "exchange" }] }],
])("pruning keeps %s, and all that it leads to", async (_, content) => {
  expect(await pruned(content)).toEqual(["stray"]);
});

test("pruning keeps the queue that dead letters reach through the default exchange", async () => {
  const names = await pruned(queueWith({ "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "last" }));
  expect(names).toContain("parked");
  expect(names).not.toContain("last");
});

test.each([{ onlyGroups: ["last"] }, { exchange: "", routingKey: "last" }])(
  "pruning keeps the queue of a schedule with %j",
  async (fields) => {
    const names = await pruned(scheduleWith(fields));
    expect([names.includes("parked"), names.includes("last")]).toEqual([true, false]);
  },
);

test("pruning keeps what a schedule publishes to, when the file leaves its message out", async () => {
  await put("schedules/kept", { cron: "@daily", message: { data: "x", exchange: "dlx" } });
  onTestFinished(() => broker.delete(`${topicPath(topic)}/schedules/kept`));
  expect(await pruned({ schedules: { kept: { cron: "@daily" } } })).toEqual(["stray"]);
});

test("bindings that ask only for a header's presence are told apart, and exported whole", async () => {
  const own = unique();
  const tables = [{ a: null }, { b: null }];
  const bindings = tables.map((table) => ({ source: "amq.headers", destination: "q", arguments: table }));
  expect(await apply(own, { queues: { q: {} }, bindings })).toMatchObject({ code: 0 });
  const exported = parse((await glassmq(["config", "export"])).stdout).topics[own];
  expect(exported.bindings.map((binding: any) => binding.arguments)).toEqual(expect.arrayContaining(tables));
  expect((await apply(own, exported)).stdout).toBe("Nothing to change.\n");
});

test("a dead-letter exchange that the file lists keeps only the file's bindings", async () => {
  const content = { ...queueWith({ "x-dead-letter-exchange": "dlx" }), exchanges: { dlx: { type: "fanout" } } };
  expect(await pruned(content)).toEqual(expect.arrayContaining(['dlx -> exchange "inner"', "inner", "parked"]));
});

test.each([
  ["direct", 0],
  ["x-delayed-message", 1],
])("x-delayed-type counts only on a delayed exchange: a bad x-match on %s exits with %i", async (type, code) => {
  const ended = await apply(unique(), {
    exchanges: { events: { type, arguments: { "x-delayed-type": "headers" } } },
    queues: { work: {} },
    bindings: [{ source: "events", destination: "work", arguments: { "x-match": "some" } }],
  });
  expect([ended.code, ended.stderr.includes("Nothing was changed")]).toEqual([code, code === 1]);
});
