import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { createConsoleHost } from "../../api/console-host.ts";
import { WriteKeys } from "../../components/data/write-keys.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { type RouteName, routes } from "../../contract/routes/index.ts";
import { sql } from "../../db/sql.ts";
import { CALLS } from "../access/calls.ts";
import { userWith } from "../access/support.ts";
import { buildWorld, type World } from "../access/world.ts";
import { type MockHook, mockHook } from "../alerts/mock-hook.ts";
import { type TestBroker, testBroker, unique } from "../support/broker.ts";

type Node = Pick<TestBroker, "broker">;

let t: TestBroker;
let other: Node;
let hook: MockHook;
let world: World;
let admin: Awaited<ReturnType<typeof userWith>>;

beforeAll(async () => {
  [t, hook] = await Promise.all([testBroker(), mockHook(() => ({ status: 500 }))]);
  other = await t.addNode({ manualUpkeep: true });
  world = await buildWorld(t, unique("once"));
  admin = await userWith(t, "admin");
});
afterAll(() => Promise.all([t.stop(), hook.close()]));

const send = (node: Node, route: string, input: object, key: string, { session } = admin): Promise<any> =>
  createConsoleHost(node.broker).call(session, route as never, input as never, key);

const audited = async () => (await t.get(`/audit?actor=${admin.name}&limit=1000`)).entries.length;

/** A second attempt at these, at the same moment, is refused or finds nothing. The console never pulls. */
const NOT_AT_ONCE = ["pull", "ack", "testChannel"];
const WRITES = (Object.keys(routes) as RouteName[]).filter((name) => routes[name].method !== "GET");

test.each(WRITES)("%s takes effect once, however often and wherever it is sent", async (name) => {
  const [input, key] = [await CALLS[name].input(world, t, hook.url), randomUUID()];
  const before = await audited();
  const nodes = NOT_AT_ONCE.includes(name) ? [t] : [t, other];
  const answers = await Promise.all(nodes.map((node) => send(node, name, input, key)));
  expect(answers).toMatchObject(nodes.map(() => ({ ok: true })));
  const again = await send(other, name, input, key);
  expect(again.repeated).toBe(true);
  expect(answers.map(({ value }) => value)).toContainEqual(again.value);
  expect(await audited()).toBe(before + 1);
});

test.each(WRITES)("%s is recorded by its own transaction, in case the node stops before it answers", async (name) => {
  const [input, key] = [await CALLS[name].input(world, t, hook.url), randomUUID()];
  const recorded = async () =>
    (await t.broker.db.query(sql`SELECT id FROM console_writes WHERE answer IS NULL`)).length;
  const before = await recorded();
  expect((await withoutSavedAnswer(() => send(other, name, input, key))).ok).toBe(true);
  expect(await recorded()).toBe(before + 1);
});

async function withoutSavedAnswer<Value>(work: () => Promise<Value>) {
  const { db, log } = other.broker;
  const run = db.run.bind(db);
  const spies = [
    vi.spyOn(log, "warn").mockReturnValue(),
    vi
      .spyOn(db, "run")
      .mockImplementation((statement) =>
        statement.text.includes("console_writes") ? Promise.reject(new Error("stopped")) : run(statement),
      ),
  ];
  return work().finally(() => spies.map((spy) => spy.mockRestore()));
}

test("a write whose answer was never saved is not done again, and says so", async () => {
  const [input, key] = [{ body: { name: unique("release") } }, randomUUID()];
  await withoutSavedAnswer(() => send(other, "markRelease", input, key));
  expect((await send(t, "markRelease", input, key)).problem).toMatchObject({ status: 409, reason: "answer_lost" });
  expect((await t.get("/releases")).releases.filter(({ name }: any) => name === input.body.name)).toHaveLength(1);
});

test("a publish is stored once for each key, and a refused write leaves its key free", async () => {
  const topic = unique();
  const [input, key] = [{ params: { topic }, body: { data: "x", onlyGroups: ["late"] } }, randomUUID()];
  await t.put(`/topics/${topic}`, {});
  expect((await send(t, "publish", input, key)).problem).toMatchObject({ field: "onlyGroups", value: "late" });
  await t.putGroup(topic, "late");
  await Promise.all([t, other, t].map((node) => send(node, "publish", input, key)));
  await send(t, "publish", input, randomUUID());
  expect((await t.counts(topic, "late")).pending).toBe(2);
});

test("a new token's secret comes again to the same user and key alone, and is not stored in the clear", async () => {
  const [input, key] = [{ body: { name: unique("token"), scopes: ["read"] } }, randomUUID()];
  const { token } = (await send(t, "createToken", input, key)).value;
  expect((await send(other, "createToken", input, key)).value.token).toBe(token);
  expect((await send(t, "createToken", input, key, await userWith(t, "admin"))).problem.reason).toBe("name_taken");
  expect((await send(t, "createToken", input, "short")).problem.status).toBe(400);
  const rows = await t.broker.db.query<any>(sql`SELECT * FROM console_writes`);
  const stored = JSON.stringify(rows) + rows.map(({ answer }) => Buffer.from(answer ?? "", "base64"));
  for (const secret of [token, key]) expect(stored).not.toContain(secret);
});

test("writes are forgotten after a day", async () => {
  await t.advance(DAY_MS + 1, "access-retention");
  expect(await t.broker.db.query(sql`SELECT id FROM console_writes`)).toEqual([]);
});

test("the browser keeps a write's key until it is answered, or until another write may have undone it", async () => {
  const keys = new WriteKeys();
  const keyOf = async (text: string, answered: boolean) => {
    let used = "";
    const action = async (key: string) => {
      used = key;
      if (!answered) throw new Error("lost");
      return { ok: true as const, value: null };
    };
    await keys.send({ text, publishes: text === "publish" }, action).catch(() => {});
    return used;
  };
  const [archive, publish] = [await keyOf("archive", false), await keyOf("publish", false)];
  expect(await keyOf("archive", false)).toBe(archive);
  await keyOf("restore", true);
  expect(await keyOf("archive", true)).not.toBe(archive);
  expect(await keyOf("publish", true)).toBe(publish);
  expect(await keyOf("publish", true)).not.toBe(publish);
});
