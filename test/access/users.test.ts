import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createConsoleHost } from "../../api/console-host.ts";
import { ensureAdmin } from "../../broker/access/ensure-admin.ts";
import { digestOf } from "../../broker/access/secrets.ts";
import { DAY_MS, MINUTE_MS } from "../../contract/limits.ts";
import { insertGuess } from "../../db/access/guesses.ts";
import { sql } from "../../db/sql.ts";
import { httpApi, type TestBroker, testBroker, unique } from "../support/broker.ts";
import { runCli } from "../support/process.ts";
import { PASSWORD, signIn, tokenWith, userWith } from "./support.ts";

let t: TestBroker;
let other: Awaited<ReturnType<TestBroker["addNode"]>>;

beforeAll(async () => {
  t = await testBroker({ manualUpkeep: true });
  other = await t.addNode();
});
afterAll(() => t.stop());

async function attempt(node: Pick<TestBroker, "broker">, name: string, password: string, address: string) {
  const outcome = await createConsoleHost(node.broker).signIn(name, password, address);
  return outcome.ok ? 200 : outcome.problem.status;
}

const statusOf = (outcome: any) => (outcome.ok ? 200 : outcome.problem.status);

describe("the first start", () => {
  test("of nodes that start together, one makes the admin and the token, and later starts make nothing", async () => {
    const made = await Promise.all([ensureAdmin(t.broker, {}), ensureAdmin(other.broker, {})]);
    expect(made.flatMap((secrets) => Object.keys(secrets)).sort()).toEqual(["password", "token"]);
    const { token, password } = { ...made[0], ...made[1] };
    expect(await httpApi(other.url, token).get("/me")).toMatchObject({ name: "token:admin", topics: null });

    await t.delete(`/tokens/${(await t.get("/tokens")).tokens[0].id}`);
    expect(await ensureAdmin(t.broker, { password: "only the first counts" })).toEqual({});
    expect(await attempt(t, "admin", password!, "here")).toBe(200);
  });

  test("given secrets are not printed, and a token is made once none is given", async () => {
    const fresh = await testBroker({ manualUpkeep: true });
    try {
      expect(await ensureAdmin(fresh.broker, { token: "given", password: "short" })).toEqual({});
      expect(await attempt(fresh, "admin", "short", "here")).toBe(200);
      expect(Object.keys(await ensureAdmin(fresh.broker, {}))).toEqual(["token"]);
      expect((await httpApi(fresh.url, "given").request("GET", "/me")).status).toBe(401);
    } finally {
      await fresh.stop();
    }
  });
});

describe("users", () => {
  test("two admins cannot each remove the other", async () => {
    await t.put("/users/admin", { role: "admin", password: PASSWORD });
    await t.put("/users/second", { role: "admin", password: PASSWORD });
    const answers = await Promise.all([
      t.request("PUT", "/users/admin", { role: "operator" }),
      other.request("PUT", "/users/second", { topics: ["a"] }),
    ]);
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    const last = answers[0].status === 409 ? "admin" : "second";
    expect((await t.request("DELETE", `/users/${last}`)).body.detail).toMatch(/last admin/);
    // Either can win, and the tests that follow share these users.
    await t.put("/users/admin", { role: "admin" });
    await t.delete("/users/second");
  });

  test("a name is found however it is typed, and a password however it is composed", async () => {
    await t.post("/users", { name: "Zoë@Example.com", password: "pässword".normalize("NFD") });
    expect(await attempt(t, " ZOË@example.com ".normalize("NFD"), "pässword".normalize("NFC"), "here")).toBe(200);
    expect((await t.request("POST", "/users", { name: "zoë@example.com", password: PASSWORD })).status).toBe(409);
  });

  test("a PUT changes only the fields given, and the change reaches a live session", async () => {
    const user = await userWith(t, "viewer", { topics: ["a"], seesBodies: false });
    expect((await user.call("getMe")).value).toMatchObject({ rights: ["read"], seesBodies: false });
    expect((await t.request("PUT", `/users/${user.name}`, { role: "operator" })).body.detail).toMatch(/"seesBodies"/);
    const changed = await t.put(`/users/${user.name}`, { role: "operator", seesBodies: null });
    expect(await t.put(`/users/${user.name}`, changed)).toEqual(changed);
    expect((await user.call("getMe")).value).toMatchObject({ role: "operator", topics: ["a"], seesBodies: true });
    await t.delete(`/users/${user.name}`);
    expect(statusOf(await user.call("getMe"))).toBe(401);
  });

  test("an admin of some topics can neither widen their own access nor take over a wider user", async () => {
    const admin = await userWith(t, "admin", { topics: ["a"] });
    const put = async (name: string, body: object) => statusOf(await admin.call("putUser", { params: { name }, body }));
    expect(await put(admin.name, { topics: null })).toBe(403);
    expect(await put(admin.name, { topics: ["a", "b"] })).toBe(403);
    expect(await put("admin", { password: "taken over", topics: ["a"] })).toBe(409);
    expect((await admin.call("listUsers")).value.users.map(({ name }: any) => name)).toEqual([admin.name]);
  });

  test("a password is stored only as a salted hash", async () => {
    const rows = await t.broker.db.query<{ hash: string }>(sql`SELECT password_hash AS hash FROM users`);
    expect(new Set(rows.map(({ hash }) => hash)).size).toBe(rows.length);
    expect(JSON.stringify([rows, await t.get("/audit"), await t.get("/users")])).not.toContain(PASSWORD);
  });
});

describe("passwords and sessions", () => {
  test("changing one's password needs the current one, and ends the other sessions", async () => {
    const here = await userWith(t, "viewer");
    const there = await signIn(t, here.name);
    const change = (currentPassword: string, newPassword: string) =>
      here.call("changePassword", { body: { currentPassword, newPassword } });
    expect((await change("not it", "a new password")).problem.detail).toMatch(/current password is wrong/);
    expect((await change(PASSWORD, "short")).problem.detail).toMatch(/at least 8/);
    expect(statusOf(await change(PASSWORD, "a new password"))).toBe(200);
    expect([statusOf(await here.call("getMe")), statusOf(await there.call("getMe"))]).toEqual([200, 401]);
    expect(await attempt(t, here.name, PASSWORD, "here")).toBe(401);
    expect(await attempt(t, here.name, "a new password", "here")).toBe(200);
  });

  test("five wrong passwords on any nodes block that address for a while, and not the owner elsewhere", async () => {
    const { name } = await userWith(t, "viewer");
    for (const node of [t, other, t, other, t]) expect(await attempt(node, name, "wrong", "stranger")).toBe(401);
    expect(await attempt(other, name, PASSWORD, "stranger")).toBe(429);
    expect(await attempt(t, name, PASSWORD, "owner")).toBe(200);
    t.broker.clock.advance(15 * MINUTE_MS);
    expect(await attempt(t, name, PASSWORD, "stranger")).toBe(200);
  });

  test("guesses made at once do not slip under the limit", async () => {
    const guesses = Array.from({ length: 20 }, (_, index) =>
      attempt(index % 2 ? t : other, "nobody", "wrong", "burst"),
    );
    const statuses = await Promise.all(guesses);
    expect(statuses.filter((status) => status !== 429).length).toBeLessThanOrEqual(5);
  });

  test("many names from one address, and one name from many, are limited too", async () => {
    const guess = (name: string, address: string) =>
      insertGuess(t.broker.db, { nameDigest: digestOf(name), address }, t.broker.clock.now());
    await Promise.all(Array.from({ length: 29 }, () => guess(unique(), "sprayer")));
    await Promise.all(Array.from({ length: 49 }, () => guess("target", unique())));
    expect([await attempt(t, "a", "wrong", "sprayer"), await attempt(t, "b", "wrong", "sprayer")]).toEqual([401, 429]);
    expect([await attempt(t, "target", "wrong", "c"), await attempt(t, "target", "wrong", "d")]).toEqual([401, 429]);
  });

  test("reset-password prints a new one, lifts the limit and signs the user out", async () => {
    const user = await userWith(t, "viewer");
    const guesser = { nameDigest: digestOf(user.name), address: "forgetful" };
    for (let count = 0; count < 5; count++) await insertGuess(t.broker.db, guesser, t.broker.clock.now());
    const reset = (name: string) => runCli(["reset-password", name, "--database-url", t.databaseUrl]);
    const [done, refused] = await Promise.all([reset(user.name), reset("stranger")]);
    expect(await attempt(t, user.name, done.stdout.trim(), "forgetful")).toBe(200);
    expect(statusOf(await user.call("getMe"))).toBe(401);
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/no user "stranger". The admins are: /)]);
  });

  test("a session ends after 14 days", async () => {
    const user = await userWith(t, "viewer");
    t.broker.clock.advance(14 * DAY_MS);
    expect(statusOf(await user.call("getMe"))).toBe(401);
  });
});

describe("the audit log", () => {
  test("says who changed what, filters and pages, and leaves out what was refused", async () => {
    const topic = unique();
    const operator = await tokenWith(t, ["operate"], { topics: [topic] });
    await operator.putGroup(topic, "g");
    await operator.putGroup(topic, "g", { maxRetries: 9 });
    await operator.request("PUT", `/topics/${topic}/groups/g`, { maxRetries: -1 });
    const query = `/audit?topic=${topic}&action=group&actor=token:${operator.name}&limit=1`;
    const first = await t.get(query);
    const second = await t.get(`${query}&cursor=${first.nextCursor}`);
    expect([...first.entries, ...second.entries]).toMatchObject([
      { action: "group.update", target: "g", detail: { maxRetries: expect.anything() } },
      { action: "group.create", target: "g" },
    ]);
    expect(second.nextCursor).toBeNull();
  });

  test("keeps an entry for 400 days", async () => {
    await t.advance(399 * DAY_MS, "access-retention");
    expect((await t.get("/audit")).entries).not.toEqual([]);
    await t.advance(2 * DAY_MS, "access-retention");
    expect((await t.get("/audit")).entries).toEqual([]);
    expect(await t.broker.db.query(sql`SELECT 1 FROM user_sessions UNION SELECT 1 FROM password_guesses`)).toEqual([]);
  });
});
