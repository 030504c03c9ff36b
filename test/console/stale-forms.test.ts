import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PASSWORD, userWith } from "../access/support.ts";
import { groupPath, type TestBroker, testBroker, topicPath, unique } from "../support/broker.ts";

let t: TestBroker;
let other: Awaited<ReturnType<TestBroker["addNode"]>>;
beforeAll(async () => {
  t = await testBroker({ manualUpkeep: true });
  other = await t.addNode();
});
afterAll(() => t.stop());

const made = async (path: string, body: object = {}) => ({ path, saved: await t.put(path, body) });
const target = { kind: "slack", url: "https://one.example/hook" };

/** Each has a field with two new values, and a change to another field. */
const KINDS = {
  topic: { make: () => made(topicPath(unique())), field: "owner", values: ["a", "b"], aside: { keyPath: "id" } },
  group: {
    make: () => made(groupPath(unique(), "g"), { filter: { routingKeys: ["#"] } }),
    field: "filter",
    values: [{ routingKeys: ["a"] }, { routingKeys: ["b"] }],
    aside: { maxRetries: 9 },
  },
  user: {
    make: () => made(`/users/${unique()}`, { password: PASSWORD }),
    field: "topics",
    values: [["a"], ["b"]],
    aside: { role: "operator" },
  },
  rule: {
    async make() {
      const saved = await t.post("/alerts/rules", { kind: "backlog", topic: unique() });
      return { path: `/alerts/rules/${saved.id}`, saved };
    },
    field: "threshold",
    values: [1, 2],
    aside: { enabled: false },
  },
  note: {
    async make() {
      const { path } = await made(topicPath(unique()));
      return { path: `${path}/errors/abc`, saved: { note: null } };
    },
    field: "note",
    values: ["a", "b"],
    aside: { status: "fixed" },
  },
};

describe.each(Object.entries(KINDS))("a %s", (_, { make, field, values, aside }) => {
  test("takes one of two changes that expect the same value, and tells the other what is there now", async () => {
    const { path, saved } = await make();
    const expected = { [field]: saved[field] };
    const answers = await Promise.all(
      [t, other].map((node, index) => node.request("PUT", path, { [field]: values[index], expected })),
    );
    const winner = answers.findIndex(({ status }) => status === 200);
    expect(answers[1 - winner]!.body).toMatchObject({
      ...{ status: 409, code: "conflict", reason: "changed_meanwhile" },
      ...{ fields: [field], current: { [field]: values[winner] } },
    });
    expect((await t.request("PUT", path, { [field]: values[winner], expected })).status).toBe(200);
    expect(await t.put(path, { [field]: values[1 - winner] })).toMatchObject({ [field]: values[1 - winner] });
  });

  test("keeps what someone else changed in another field", async () => {
    const { path, saved } = await make();
    await t.put(path, aside);
    const change = { [field]: values[0] };
    expect(await t.put(path, { ...change, expected: { [field]: saved[field] } })).toMatchObject({
      ...aside,
      ...change,
    });
    expect((await t.request("PUT", path, { expected: { typo: 1 } })).status).toBe(400);
  });
});

test("a channel's new address is refused if someone has changed the address", async () => {
  const { path, saved } = await made(`/alerts/channels/${unique()}`, { target, enabled: false });
  await t.put(path, { target: { ...target, url: "https://two.example/hook" } });
  const { body } = await t.request("PUT", path, { target, expected: { address: saved.address } });
  expect(body).toMatchObject({ reason: "changed_meanwhile", current: { address: "two.example" } });
  expect(JSON.stringify(body)).not.toContain("/hook");
});

test.each([
  ["topic", () => topicPath(unique()), {}],
  ["group", () => groupPath(unique(), "g"), {}],
  ["user", () => `/users/${unique()}`, { password: PASSWORD }],
  ["channel", () => `/alerts/channels/${unique()}`, { target, enabled: false }],
])(
  "a %s that is expected not to exist is created once, and one that is gone is not made again",
  async (_, at, body) => {
    const path = at();
    const answers = await Promise.all([t, other].map((node) => node.request("PUT", path, { ...body, expected: null })));
    expect(answers.map((answer) => answer.body.reason ?? answer.status).sort()).toEqual([200, "name_taken"]);
    await t.delete(path);
    expect((await t.request("PUT", path, { ...body, expected: {} })).status).toBe(404);
  },
);

describe("the audit log", () => {
  const actions = async (query: string) => (await t.get(`/audit?${query}`)).entries.map(({ action }: any) => action);

  test("tells a topic's creation from its change, and filters in any letter case", async () => {
    const topic = unique("Ünï");
    await t.put(topicPath(topic), {});
    await t.put(topicPath(topic), { owner: "a" });
    await t.putGroup(topic, "g", { from: 1_900_000_000_000 });
    const [{ actor, detail }] = (await t.get("/audit?limit=1")).entries;
    expect(detail.from).toBe("2030-03-17T17:46:40.000Z");
    const query = new URLSearchParams({ topic: topic.toUpperCase(), action: "TOPIC", actor: actor.toUpperCase() });
    expect(await actions(String(query))).toEqual(["topic.update", "topic.create"]);
    expect(await actions("actor=nobody")).toEqual([]);
  });

  test("shows an admin of some topics their own entries, and nobody else's outside those topics", async () => {
    const topic = unique("Mine");
    const admin = await userWith(t, "admin", { topics: [topic] });
    await admin.call("createToken", { body: { name: unique(), scopes: ["read"], topics: [topic] } });
    await t.put(topicPath(topic), {});
    await t.put(topicPath(topic.toLowerCase()), {});
    const seen = async (query: object) =>
      (await admin.call("listAudit", { query })).value.entries.map((entry: any) => [entry.action, entry.topic]);
    expect(await seen({})).toEqual([
      ["topic.create", topic],
      ["token.create", null],
      ["user.sign-in", null],
    ]);
    expect(await seen({ topic: topic.toLowerCase() })).toEqual([["topic.create", topic]]);
  });
});

test("the routing tester agrees with a publish about a group that starts in the future", async () => {
  const topic = unique();
  await t.putGroup(topic, "later", { from: t.broker.clock.now() + 60_000, filter: { routingKeys: ["a"] } });
  const tested = async (key: string) => (await t.get(`${topicPath(topic)}/routing?routingKey=${key}`)).groups[0];
  const [id] = await t.publish(topic, { data: "x", routingKey: "a" });
  expect(await tested("a")).toEqual({ group: "later", reached: false, missedBy: "notStarted" });
  expect((await t.get(`/messages/${id}`)).notReached).toEqual([{ group: "later", reason: "notStarted" }]);
  expect((await tested("b")).missedBy).toBe("routingKey");
  await t.advance(60_000);
  expect(await tested("a")).toMatchObject({ reached: true });
});
