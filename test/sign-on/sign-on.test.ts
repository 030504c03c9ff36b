import pino from "pino";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createConsoleHost } from "../../api/console-host.ts";
import { resetPassword } from "../../broker/access/passwords.ts";
import type { OidcOptions } from "../../broker/ground/ground.ts";
import { withUserInfo } from "../../broker/sign-on/claims.ts";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import { PASSWORD, signIn, userWith } from "../access/support.ts";
import { testBroker, unique } from "../support/broker.ts";
import { CLIENT, testProvider } from "./provider.ts";

const publicUrl = "https://mq.example.com";
const provider = await testProvider(publicUrl);
const oidc: OidcOptions = {
  ...CLIENT,
  issuer: provider.issuer,
  scopes: "openid profile email",
  roleClaim: "groups",
  roles: { admin: ["mq-admins"], operator: ["on-call", "platform"], viewer: ["staff"] },
  sessionMs: HOUR_MS,
};
const logged: string[] = [];
const log = pino({ level: "debug" }, { write: (line) => void logged.push(line) });
const t = await testBroker({ publicUrl, oidc, log, manualUpkeep: true });
const host = createConsoleHost(t.broker);
afterAll(async () => {
  provider.close();
  await t.stop();
  expect(logged.join()).not.toMatch(new RegExp(`${CLIENT.clientSecret}|eyJ`));
});

async function nodeWith(own: Partial<OidcOptions>) {
  const node = await t.addNode({ oidc: { ...oidc, ...own } });
  onTestFinished(node.stop);
  return createConsoleHost(node.broker);
}

function account(claims: object = {}) {
  const id = unique("id");
  provider.accounts.set(id, { preferred_username: unique("lee"), groups: ["staff"], ...claims });
  return id;
}
const change = (id: string, claims: object) => provider.accounts.set(id, { ...provider.accounts.get(id), ...claims });

async function begin(answer: Record<string, string>, via = host, at = provider) {
  const started: any = await via.startSignOn();
  return { attempt: started.value.attempt, query: await at.visit(started.value.url, answer) };
}

/** Gives the session, or the failure. */
async function signOn(id: string, via = host, at = provider): Promise<any> {
  const { query, attempt } = await begin({ account: id }, via, at);
  const outcome = await via.finishSignOn(query, attempt, "127.0.0.1");
  return outcome.ok ? outcome.value.session : outcome.failure;
}

async function me(session: string): Promise<any> {
  const outcome = await host.call(session, "getMe", {});
  return outcome.ok ? outcome.value : outcome.problem.status;
}
const userNamed = async (name: string) =>
  (await t.get("/users?limit=1000")).users.find((user: any) => user.name === name);

test("a sign-on that one node starts, another finishes, with the highest role that the claim gives", async () => {
  const id = account({ preferred_username: "Lee.Chen", groups: ["staff", "platform", "chess-club"] });
  const { query, attempt } = await begin({ account: id });
  const outcome: any = await (await nodeWith({})).finishSignOn(query, attempt, "127.0.0.1");
  expect(await me(outcome.value.session)).toMatchObject({ name: "lee.chen", role: "operator", singleSignOn: true });
  expect((await t.get("/audit?actor=lee.chen")).entries).toMatchObject([
    { action: "user.sign-in", detail: { address: "127.0.0.1", issuer: provider.issuer, subject: id } },
  ]);
});

test("an answer counts only with its own state, nonce and PKCE verifier, and only once", async () => {
  const id = account();
  const wrong = "w".repeat(43);
  for (const [field, reason, detail] of [
    ["state", "invalid", /state/],
    ["nonce", "invalid", /nonce/],
    ["codeVerifier", "refused", /invalid_grant/],
  ] as const) {
    const { query, attempt } = await begin({ account: id });
    const outcome = await host.finishSignOn(query, { ...attempt, [field]: wrong }, "");
    expect(outcome).toEqual({ ok: false, failure: { reason, detail: expect.stringMatching(detail) } });
  }
  const { query, attempt } = await begin({ account: id });
  expect((await host.finishSignOn(query, attempt, "")).ok).toBe(true);
  expect((await host.finishSignOn(query, attempt, "")).ok).toBe(false);
});

test("a role that is lowered or taken away counts for every session at the next sign-on", async () => {
  const id = account({ groups: ["mq-admins"] });
  const first = await signOn(id);
  const { name, role } = await me(first);
  change(id, { groups: ["staff"] });
  await signOn(id);
  expect([role, (await me(first)).role]).toEqual(["admin", "viewer"]);
  change(id, { groups: ["alumni"] });
  expect(await signOn(id)).toEqual({ reason: "no_role", detail: "groups" });
  expect([await me(first), await userNamed(name)]).toEqual([401, undefined]);
  expect(logged.at(-1)).toContain("alumni");
});

test("a session ends after its time, so the provider is asked again, and a user who never returns is deleted", async () => {
  const session = await signOn(account());
  const { name } = await me(session);
  const local = await userWith(t, "viewer");
  t.broker.clock.advance(HOUR_MS);
  t.broker.authenticator.recheck();
  expect(await me(session)).toBe(401);
  await t.advance(90 * DAY_MS, "access-retention");
  expect([await userNamed(name), await userNamed(local.name)]).toEqual([undefined, expect.anything()]);
  expect((await t.get("/audit?action=user.delete&actor=glassmq")).entries).toContainEqual(
    expect.objectContaining({ target: name }),
  );
});

test("a name never opens the user of a password, or that of another account", async () => {
  const local = await userWith(t, "admin");
  const namesake = account({ preferred_username: local.name.toUpperCase() });
  expect(await signOn(namesake)).toEqual({ reason: "local_name", detail: local.name });
  expect(await signOn(account({ preferred_username: "admin-token" }))).toMatchObject({ reason: "local_name" });
  expect(await me((await signIn(t, local.name)).session)).toMatchObject({ role: "admin" });

  const owner = account({ preferred_username: "kim" });
  await signOn(owner);
  expect(await signOn(account({ preferred_username: "kim" }))).toEqual({ reason: "taken_name", detail: "kim" });
  change(owner, { preferred_username: local.name });
  expect(await me(await signOn(owner))).toMatchObject({ name: "kim", role: "viewer" });
  change(owner, { preferred_username: "Kim O'Neil" });
  expect([(await me(await signOn(owner))).name, await userNamed("kim")]).toEqual(["kim_o_neil", undefined]);

  await signOn(account({ groups: "mq-admins" }));
  expect((await t.request("DELETE", `/users/${local.name}`)).body.detail).toMatch(/last admin .* who has a password/);
  await userWith(t, "admin");
  await t.delete(`/users/${local.name}`);
  expect(await me(await signOn(namesake))).toMatchObject({ name: local.name, role: "viewer" });
});

test("a user of single sign-on has no password, and cannot be given one or another role", async () => {
  const session = await signOn(account());
  const { name } = await me(session);
  expect(await host.signIn(name, "", "here")).toMatchObject({ problem: { status: 401 } });
  for (const body of [{ password: PASSWORD }, { role: "admin" }])
    expect((await t.request("PUT", `/users/${name}`, body)).body.detail).toContain("single sign-on");
  const body = { currentPassword: "", newPassword: PASSWORD };
  expect(await host.call(session, "changePassword", { body })).toMatchObject({ problem: { status: 409 } });
  await expect(resetPassword(t.broker, name, PASSWORD)).rejects.toThrow("single sign-on");
  await t.delete(`/users/${name}`);
  expect(await me(session)).toBe(401);
});

test("roles can come from a nested claim or a verified address, and a client may have no secret", async () => {
  const nested = await nodeWith({ roleClaim: "realm_access.roles", clientId: "public", clientSecret: undefined });
  expect((await me(await signOn(account({ realm_access: { roles: ["on-call"] } }), nested))).role).toBe("operator");

  const roles = { admin: ["Ana@example.com"], operator: [], viewer: ["*"] };
  const byEmail = await nodeWith({ roleClaim: "email", nameClaim: "email", roles });
  const id = account({ email: "ana@example.com", email_verified: false });
  expect(await me(await signOn(id, byEmail))).toMatchObject({ name: "ana@example.com", role: "viewer" });
  for (const verified of [true, "true"]) {
    change(id, { email_verified: verified });
    expect((await me(await signOn(id, byEmail))).role).toBe("admin");
  }
});

test.each([
  [{ email: "a@example.com" }, { email: "A@example.com", email_verified: true }, true],
  [{ email: "a@example.com" }, { email: "b@example.com", email_verified: true }, undefined],
  [{ email_verified: true }, { email: "b@example.com", email_verified: false }, false],
  [{ email_verified: true }, { email: "b@example.com" }, undefined],
  [{ email: "a@example.com", email_verified: false }, { email: "a@example.com", email_verified: true }, false],
])("with the ID token %o and the user info %o, the address is verified: %s", (idToken, info, verified) => {
  expect(withUserInfo({ sub: "7", ...idToken }, { sub: "7", ...info }).email_verified).toBe(verified);
});

test("a new provider's accounts take over their names, also with claims in the ID token and the secret in a header", async () => {
  const former = await signOn(account({ preferred_username: "moved" }));
  const settings = {
    conformIdTokenClaims: false,
    clientAuthMethods: ["client_secret_basic" as const, "none" as const],
  };
  const next = await testProvider(publicUrl, settings);
  onTestFinished(next.close);
  next.accounts.set("7", { preferred_username: "moved", groups: ["on-call"] });
  const session = await signOn("7", await nodeWith({ issuer: next.issuer }), next);
  expect([await me(session), await me(former)]).toMatchObject([{ name: "moved", role: "operator" }, 401]);
});

test("a cancelled sign-on, a wrong secret, a wrong issuer and a provider that is down each name their cause", async () => {
  const { query, attempt } = await begin({ cancel: "1" });
  expect(await host.finishSignOn(query, attempt, "")).toMatchObject({ failure: { reason: "denied" } });
  expect(await signOn(account(), await nodeWith({ clientSecret: "mistyped" }))).toEqual({
    reason: "refused",
    detail: expect.stringContaining("invalid_client"),
  });
  expect(await (await nodeWith({ issuer: `${provider.issuer}/realm` })).startSignOn()).toMatchObject({
    failure: { reason: "unreachable", detail: expect.stringMatching(/\/realm: .*404/) },
  });

  const alias = await nodeWith({ issuer: provider.issuer.replace("localhost", "127.0.0.1") });
  expect(await alias.startSignOn()).toMatchObject({
    failure: { detail: expect.stringContaining(`its issuer is ${provider.issuer}`) },
  });

  const id = account();
  const session = await signOn(id);
  const [underWay, fresh] = [await begin({ account: id }), await nodeWith({})];
  provider.state.isDown = true;
  const outcomes = [await fresh.startSignOn(), await host.finishSignOn(underWay.query, underWay.attempt, "")];
  provider.state.isDown = false;
  expect(outcomes).toMatchObject(Array(2).fill({ failure: { reason: "unreachable" } }));
  expect([(await me(session)).role, (await fresh.startSignOn()).ok]).toEqual(["viewer", true]);
});

test("if UserInfo fails, the error names the claim that the ID token lacks, and one that it has will do", async () => {
  const own = await testProvider(publicUrl, { conformIdTokenClaims: false });
  onTestFinished(own.close);
  own.accounts.set("8", { email: "kim@example.com", groups: ["staff"] });
  own.state.refusesUserInfo = true;
  expect(await signOn("8", await nodeWith({ issuer: own.issuer }), own)).toEqual({
    reason: "refused",
    detail: 'the ID token has no "preferred_username", and UserInfo failed: invalid_token',
  });
  const session = await signOn("8", await nodeWith({ issuer: own.issuer, nameClaim: "email" }), own);
  expect(await me(session)).toMatchObject({ name: "kim@example.com", role: "viewer" });
});
