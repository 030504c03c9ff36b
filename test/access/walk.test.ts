import { subscribe } from "node:diagnostics_channel";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { createConsoleHost } from "../../api/console-host.ts";
import { XXL_CALLS } from "../../api/xxl/calls.ts";
import { write } from "../../components/data/write-action.ts";
import { publishEditedCopy } from "../../components/message/publish-edited-copy.ts";
import { signIn, signOut } from "../../components/shell/session-actions.ts";
import { CONSOLE_HOST_KEY, SESSION_COOKIE } from "../../contract/console-host.ts";
import { API_PREFIX, routeUrl } from "../../contract/route.ts";
import { type RouteName, routes } from "../../contract/routes/index.ts";
import { type MockHook, mockHook } from "../alerts/mock-hook.ts";
import { type TestBroker, testBroker, unique } from "../support/broker.ts";
import type { Input } from "./calls/case.ts";
import { CALLS } from "./calls.ts";
import { PASSWORD, tokenWith, userWith } from "./support.ts";
import { buildWorld, type World } from "./world.ts";

const jar = vi.hoisted(() => ({ session: undefined as string | undefined }));
vi.mock("next/headers", () => ({
  headers: async () => new Headers(),
  cookies: async () => ({
    get: () => jar.session && { value: jar.session },
    set: (_name: string, value: string) => Object.assign(jar, { session: value }),
    delete: () => Object.assign(jar, { session: undefined }),
  }),
}));

const ALL = ["publish", "consume", "read", "operate", "admin"];
const ROLES = { viewer: ["read"], operator: ["publish", "consume", "read", "operate"], admin: ALL };
const SCOPES = { publish: ["publish"], consume: ["consume"], read: ["read"], operate: ["operate", "read"], admin: ALL };

interface Caller {
  label: string;
  /** As the audit log names it. */
  name?: string;
  /** Null for one who is not signed in. */
  rights: string[] | null;
  elsewhere?: boolean;
  token?: string;
  session?: string;
}

let t: TestBroker;
let hook: MockHook;
let world: World;
const callers: Caller[] = [];
const served = new Set<string>();

beforeAll(async () => {
  subscribe("fastify.initialization", ({ fastify }: any) =>
    fastify.addHook("onRoute", ({ method, url }: any) => method === "HEAD" || served.add(`${method} ${url}`)),
  );
  [t, hook] = await Promise.all([testBroker(), mockHook(() => ({ status: 500 }))]);
  Object.assign(globalThis, { [CONSOLE_HOST_KEY]: createConsoleHost(t.broker) });
  world = await buildWorld(t, unique("walk"));
  const limit = { topics: ["another-topic"] };
  const revoked = await tokenWith(t, ["admin"]);
  await t.delete(`/tokens/${revoked.id}`);
  callers.push(
    { label: "nobody", rights: null },
    { label: "a revoked token", rights: null, token: revoked.token },
    { label: "a made-up session", rights: null, session: `gms_${"a".repeat(43)}` },
    { label: "an admin of another topic", rights: ALL, elsewhere: true, ...(await userWith(t, "admin", limit)) },
    {
      label: "another topic's token",
      rights: ALL,
      elsewhere: true,
      token: (await tokenWith(t, ["admin"], limit)).token,
    },
  );
  for (const [role, rights] of Object.entries(ROLES))
    callers.push({ label: role, rights, ...(await userWith(t, role)) });
  for (const [scope, rights] of Object.entries(SCOPES)) {
    const { token, name } = await tokenWith(t, [scope]);
    callers.push({ label: `a ${scope} token`, name: `token:${name}`, rights, token });
  }
});

afterAll(() => Promise.all([t.stop(), hook.close()]));

async function overHttp({ token, session }: Caller, method: string, url: string, body?: object) {
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(session && { cookie: `${SESSION_COOKIE}=${session}` }),
  };
  const response = await fetch(t.url + url, { method, headers, body: body && JSON.stringify(body) });
  return { status: response.status, text: await response.text() };
}

/** As the product calls it: tokens and the console's reads over HTTP, the console's writes by its server action. */
async function call(caller: Caller, name: RouteName, input: Input) {
  const { method, path: template } = routes[name];
  if (!caller.session || method === "GET") {
    return overHttp(caller, method, routeUrl(template, input.params, input.query), input.body);
  }
  jar.session = caller.session;
  const outcome = await write(name as never, input as never);
  return { status: outcome.ok ? 200 : outcome.problem.status, text: JSON.stringify(outcome) };
}

function refusalsFor({ rights, elsewhere, token }: Caller, name: RouteName): number[] | undefined {
  if (!rights) return [401];
  if (name === "changePassword" && token) return [403];
  if (!CALLS[name].rights.some((right) => rights.includes(right))) return [403];
  if (elsewhere && CALLS[name].reach === "everywhere") return [403];
  // What has an id is not found, so that ids tell nothing; a name that is taken can only be said to be.
  if (elsewhere && CALLS[name].reach === "topic") return name === "putUser" ? [409] : [403, 404];
}

const latestAudit = async (actor = "") => (await t.get(`/audit?limit=1&actor=${encodeURIComponent(actor)}`)).entries[0];

/** A program's own traffic is no manual change. */
const TRAFFIC = ["publish", "pull", "ack", "extend", "cancelByKey", "rescheduleByKey", "putReader"];

test("every route of the contract is covered here", () => {
  expect(Object.keys(CALLS).sort()).toEqual(Object.keys(routes).sort());
});

describe.each(Object.keys(routes) as RouteName[])("%s", (name) => {
  const { method, path: template } = routes[name];
  const freshInput = () => CALLS[name].input(world, t, hook.url);

  test("refuses whoever lacks the right, and serves and audits whoever has it", async () => {
    let input = await freshInput();
    for (const caller of callers) {
      const refusals = refusalsFor(caller, name);
      if (!refusals) continue;
      expect(refusals, caller.label).toContain((await call(caller, name, input)).status);
      jar.session = caller.session;
      const outcome = await write(name as never, input as never);
      expect(caller.session ? refusals : [401], caller.label).toContain(!outcome.ok && outcome.problem.status);
    }
    if (method !== "GET") {
      const admin = callers.find(({ label }) => label === "admin")!;
      const byCookie = await overHttp(admin, method, routeUrl(template, input.params, input.query), input.body);
      expect(byCookie.status, "the cookie is for GET only").toBe(401);
    }
    for (const [index, caller] of callers.filter((one) => !refusalsFor(one, name)).entries()) {
      if (index > 0 && method !== "GET") input = await freshInput();
      const audited = method !== "GET" && (caller.session || !TRAFFIC.includes(name));
      const before = audited && (await latestAudit(caller.name));
      const { status, text } = await call(caller, name, input);
      expect(status, `${caller.label}: ${text}`).toBeLessThan(300);
      if (audited) expect(await latestAudit(caller.name), `audit of ${caller.label}`).not.toEqual(before);
    }
  });
});

describe("routes outside the contract", () => {
  const OPEN = ["/healthz", "/readyz", `${API_PREFIX}/openapi.json`];
  const XXL_PREFIXES = ["", "/", "/xxl-mq-admin", "/xxl-mq-admin/", "/xxl-mq", "/xxl-mq/"];

  function xxlCalls(): Record<string, { right: string; body: object }> {
    const { topic } = world;
    const instance = { right: "consume", body: { appname: "xxl", instanceUuid: unique(), topicList: [topic] } };
    const result = { id: 1, topic, status: 2, consumeInstanceUuid: "xxl" };
    return {
      registry: instance,
      registryRemove: instance,
      pullPreCheck: instance,
      pullAndLock: instance,
      produce: { right: "publish", body: { messageList: [{ topic, data: "x" }] } },
      consume: { right: "consume", body: { messageList: [result] } },
    };
  }

  test("the server has no route that is not covered here", () => {
    const covered = [
      ...Object.values(routes).map(({ method, path }) => `${method} ${API_PREFIX}${path.replace(/\{(\w+)\}/g, ":$1")}`),
      ...[...OPEN, "/metrics"].map((url) => `GET ${url}`),
      ...XXL_PREFIXES.flatMap((prefix) =>
        ["", "/*", ...Object.keys(xxlCalls()).map((name) => `/${name}`)].map((end) => `POST ${prefix}/openapi${end}`),
      ),
    ];
    expect([...served].sort()).toEqual(covered.sort());
  });

  test("health and the OpenAPI document need no token", async () => {
    for (const url of OPEN) expect((await fetch(t.url + url)).status).toBe(200);
  });

  test("/metrics needs the right to read", async () => {
    for (const caller of callers) {
      const expected = caller.rights ? (caller.rights.includes("read") ? 200 : 403) : 401;
      expect((await overHttp(caller, "GET", "/metrics")).status, caller.label).toBe(expected);
    }
  });

  test.each(Object.keys(XXL_CALLS))("XXL-MQ's %s needs its right on the topic, and takes no cookie", async (name) => {
    for (const { label, token, session, rights, elsewhere } of callers) {
      const { right, body } = xxlCalls()[name]!;
      const response = await fetch(`${t.url}/openapi/${name}`, {
        method: "POST",
        headers: { "xxl-mq-access-token": token ?? "", cookie: `${SESSION_COOKIE}=${session}` },
        body: JSON.stringify(body),
      });
      const allowed = token && rights?.includes(right) && !elsewhere;
      const { code, msg } = await response.json();
      expect(code === 200, `${label}: ${msg}`).toBe(Boolean(allowed));
      if (!allowed) expect(msg).toMatch(/token|right to|does not cover/);
    }
  });
});

describe("server actions", () => {
  test("every one is covered here", async () => {
    const root = path.join(import.meta.dirname, "../..");
    const files = ["app", "components"]
      .flatMap((folder) => readdirSync(path.join(root, folder), { recursive: true }).map((file) => `${folder}/${file}`))
      .filter((file) => /\.tsx?$/.test(file) && /["']use server["']/.test(readFileSync(path.join(root, file), "utf8")));
    const exported = await Promise.all(files.map(async (file) => Object.keys(await import(path.join(root, file)))));
    expect(exported.flat().sort()).toEqual(["publishEditedCopy", "signIn", "signOut", "write"]);
  });

  test("an edited copy needs the right to publish on the message's topic", async () => {
    for (const { label, session, rights, elsewhere } of callers.filter(({ token }) => !token)) {
      jar.session = session;
      const outcome = await publishEditedCopy({ id: world.id!, group: world.group, body: "edited" });
      const expected = !rights ? 401 : elsewhere ? 404 : rights.includes("publish") || 403;
      expect(outcome.ok || outcome.problem.status, label).toBe(expected);
    }
  });

  test("write takes no token for a session, and no name that is not a route", async () => {
    jar.session = callers.find(({ label }) => label === "a admin token")!.token;
    expect(await write("putTopic", { params: { topic: "x" }, body: {} })).toMatchObject({ problem: { status: 401 } });
    jar.session = callers.find(({ label }) => label === "admin")!.session;
    for (const name of ["constructor", "__proto__", null, ["putTopic"]]) {
      expect(await write(name as never, {} as never)).toMatchObject({ problem: { status: 404 } });
    }
    expect(await write("putTopic", null as never)).toMatchObject({ problem: { status: 400 } });
  });

  test("signIn sets a session only for the right password, and signOut ends it", async () => {
    const { name } = callers.find(({ label }) => label === "viewer")!;
    jar.session = undefined;
    expect(await signIn(name!, "not the password")).toMatchObject({ status: 401 });
    expect(jar.session).toBeUndefined();
    expect(await signIn(name!, PASSWORD)).toBeNull();
    const caller = { label: "", rights: [], session: jar.session };
    expect((await call(caller, "getMe", {})).status).toBe(200);
    await signOut();
    expect((await call(caller, "getMe", {})).status).toBe(401);
  });
});
