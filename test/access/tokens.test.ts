import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { unavailable } from "../../db/errors.ts";
import { sql } from "../../db/sql.ts";
import { eventually, httpApi, type TestBroker, testBroker, unique } from "../support/broker.ts";
import { publishMany } from "../support/traffic.ts";
import { tokenWith } from "./support.ts";

let t: TestBroker;
let other: Awaited<ReturnType<TestBroker["addNode"]>>;

beforeAll(async () => {
  t = await testBroker();
  other = await t.addNode({ manualUpkeep: true, token: "the-other-node's-own-token" });
});
afterAll(() => t.stop());
afterEach(() => vi.restoreAllMocks());

const statusOn = async ({ url }: { url: string }, token: string) =>
  (await httpApi(url, token).request("GET", "/me")).status;

/** The cache ages by the monotonic timer, which this moves on. */
function skip(ms: number) {
  const now = performance.now.bind(performance);
  vi.spyOn(performance, "now").mockImplementation(() => now() + ms);
}

test("a token is shown once and stored only as a hash", async () => {
  const { token, name } = await tokenWith(t, ["publish"]);
  const listed = await t.request("GET", "/tokens");
  expect(listed.body.tokens.find((one: any) => one.name === name)).toMatchObject({ hint: token.slice(0, 8) });
  const stored = [await t.broker.db.query(sql`SELECT * FROM api_tokens`), await t.get("/audit"), listed.text];
  expect(JSON.stringify(stored)).not.toContain(token.slice(8));
});

test("a new token works at once on another node, and its use is noted", async () => {
  const { token, id } = await tokenWith(t, ["operate"], { topics: ["a", "a", "订单"] });
  expect(await httpApi(other.url, token).get("/me")).toMatchObject({
    rights: ["read", "operate"],
    topics: ["a", "订单"],
  });
  await eventually(async () => (await t.get("/tokens")).tokens.find((one: any) => one.id === id).usedAt);
});

test("a revoked token fails at once on its node, and within 5 s on another", async () => {
  const { token, id } = await tokenWith(t, ["read"]);
  expect([await statusOn(t, token), await statusOn(other, token)]).toEqual([200, 200]);
  await t.delete(`/tokens/${id}`);
  expect(await statusOn(t, token)).toBe(401);
  skip(4999);
  expect(await statusOn(other, token)).toBe(401);
  expect((await t.request("DELETE", `/tokens/${id}`)).status).toBe(404);
});

test("a long poll ends when its token is revoked, and takes nothing", async () => {
  const topic = unique();
  await t.putGroup(topic, "g");
  const consumer = await tokenWith(t, ["consume"]);
  const waiting = consumer.pull(topic, "g", { waitMs: 30_000, consumer: "revoked" });
  await eventually(async () => (await t.get(`/topics/${topic}/groups/g/consumers`)).consumers[0]);
  await t.delete(`/tokens/${consumer.id}`);
  let answer: unknown;
  void waiting.then((deliveries) => (answer = deliveries));
  expect(await eventually(() => answer)).toEqual([]);
});

test("an export breaks off when its token is revoked", async () => {
  const topic = unique();
  await t.putGroup(topic, "g");
  // More than the sockets' buffers hold, so the export waits for its reader.
  for (let batch = 0; batch < 4; batch++) await publishMany(t, topic, 10, () => ({ data: "x".repeat(1_000_000) }));
  const { token, id } = await tokenWith(t, ["read"]);
  const response = await fetch(`${t.url}/api/v1/export?topic=${topic}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(response.status).toBe(200);
  await t.delete(`/tokens/${id}`);
  await sleep(1500);
  await expect(response.text()).rejects.toThrow("terminated");
});

test("a token stops at its expiry", async () => {
  const { token } = await tokenWith(t, ["read"], { expiresAt: t.broker.clock.now() + 60_000 });
  expect(await statusOn(other, token)).toBe(200);
  t.broker.clock.advance(60_000);
  skip(4999);
  expect(await statusOn(other, token)).toBe(401);
});

test("a known token costs no statement", async () => {
  const { token } = await tokenWith(t, ["read"]);
  vi.spyOn(performance, "now").mockReturnValue(performance.now());
  await other.broker.authenticator.authenticate({ token });
  const borrow = vi.spyOn(other.broker.db, "borrow");
  for (let count = 0; count < 1000; count++) await other.broker.authenticator.authenticate({ token });
  expect(borrow).not.toHaveBeenCalled();
});

test("wrong tokens share one statement, and a good one among them gets through", async () => {
  const { token } = await tokenWith(t, ["read"]);
  await statusOn(t, token);
  await eventually(async () => (await t.get("/tokens")).tokens.at(-1).usedAt);
  const borrow = vi.spyOn(other.broker.db, "borrow");
  const wrong = Array.from({ length: 500 }, () => `gmq_${randomBytes(32).toString("base64url")}`);
  const tokens = [...wrong, ...wrong.map((one) => one.slice(1)), token];
  const results = await Promise.allSettled(tokens.map((token) => other.broker.authenticator.authenticate({ token })));
  expect(results.map((result: any) => result.reason?.status)).toEqual([...Array(1000).fill(401), undefined]);
  expect(borrow).toHaveBeenCalledTimes(1);
});

test("while the database is away a stored token gets 503, never 401", async () => {
  const [known, unseen] = [await tokenWith(t, ["read"]), await tokenWith(t, ["read"])];
  await statusOn(other, known.token);
  const away = vi.spyOn(other.broker.db.connections, "acquire").mockRejectedValue(unavailable("a test"));
  skip(5000);
  expect([await statusOn(other, known.token), await statusOn(other, unseen.token)]).toEqual([503, 503]);
  away.mockRestore();
  expect([await statusOn(other, known.token), await statusOn(other, unseen.token)]).toEqual([200, 200]);
});

test("the token that a node was started with works on that node alone", async () => {
  const token = "the-other-node's-own-token";
  expect([await statusOn(other, token), await statusOn(t, token)]).toEqual([200, 401]);
});

test("an admin of some topics grants no others", async () => {
  const admin = await tokenWith(t, ["admin"], { topics: ["a", "b"] });
  const create = async (topics?: string[]) =>
    (await admin.request("POST", "/tokens", { name: unique(), scopes: ["admin"], topics })).status;
  expect([await create(), await create(["a", "c"]), await create(["A"]), await create(["b"])]).toEqual([
    403, 403, 403, 201,
  ]);
});

test.each([
  [{ scopes: [] }, /"scopes" needs at least 1/],
  [{ scopes: ["write"] }, /must be one of: publish/],
  [{ topics: [] }, /"topics" needs at least 1/],
  [{ topics: ["orders.*"] }, /"topics\[0\]" must be/],
  [{ scopes: ["consume"], seesBodies: false }, /"seesBodies" can be false only/],
  [{ expiresAt: "2020-01-01T00:00:00Z" }, /in the past/],
  [{ name: "two words" }, /"name" must be/],
])("a token with %j is refused with the reason", async (fields, reason) => {
  const { status, body } = await t.request("POST", "/tokens", { name: unique(), scopes: ["read"], ...fields });
  expect([status, body.detail]).toEqual([400, expect.stringMatching(reason)]);
});

test("a name that is taken is refused, and the list pages", async () => {
  const { name } = await tokenWith(t, ["read"]);
  expect((await t.request("POST", "/tokens", { name, scopes: ["read"] })).status).toBe(409);
  const first = await t.get("/tokens?limit=2");
  const rest = await t.get(`/tokens?cursor=${first.nextCursor}`);
  const ids = (tokens: any[]) => tokens.map(({ id }) => id);
  expect(ids([...first.tokens, ...rest.tokens])).toEqual(ids((await t.get("/tokens")).tokens));
  expect([first.tokens.length, rest.nextCursor]).toEqual([2, null]);
});

test("a limited token that takes a revoked one's name sees only its own entries, and its groups", async () => {
  const former = await tokenWith(t, ["admin"]);
  await tokenWith(former, ["read"], { name: "payroll", topics: ["salaries"] });
  await t.delete(`/tokens/${former.id}`);
  const limited = await tokenWith(t, ["admin"], { name: former.name, topics: ["shop"] });
  const consumer = await tokenWith(limited, ["consume"], { topics: ["shop"], groups: ["mail"] });
  expect((await limited.get("/audit")).entries).toMatchObject([{ action: "token.create", target: consumer.name }]);
  expect(await consumer.get("/me")).toMatchObject({ topics: ["shop"], groups: ["mail"] });
});
