import { expect, test } from "vitest";
import { oidcOptions } from "../../server/oidc.ts";
import { readSettings } from "../../server/settings.ts";

const LEAST = { ISSUER: "https://id.example.com/realms/a", CLIENT_ID: "mq", ADMINS: "admins" };

function read(variables: Record<string, string>) {
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [`GLASSMQ_OIDC_${name}`, value]));
  return oidcOptions(readSettings({}, env));
}

test("lists are split at commas, unless they are JSON, and the scope openid is always asked for", () => {
  const given = { OPERATORS: " on call, platform ,", VIEWERS: '["cn=staff,dc=example"]', SCOPES: "profile,groups" };
  expect(read({ ...LEAST, ...given })).toMatchObject({
    roles: { admin: ["admins"], operator: ["on call", "platform"], viewer: ["cn=staff,dc=example"] },
    scopes: "openid profile groups",
  });
  expect(read({})).toBeUndefined();
});

test("the address of the discovery document stands for its issuer", () => {
  expect(read({ ...LEAST, ISSUER: `${LEAST.ISSUER}/.well-known/openid-configuration` })?.issuer).toBe(LEAST.ISSUER);
});

test.each([
  [{ ISSUER: "" }, "needs GLASSMQ_OIDC_ISSUER"],
  [{ CLIENT_ID: "" }, "needs GLASSMQ_OIDC_CLIENT_ID"],
  [{ ADMINS: "" }, "gives nobody a role"],
  [{ ADMINS: "[admins" }, "GLASSMQ_OIDC_ADMINS must be"],
  [{ ISSUER: "id.example.com" }, "GLASSMQ_OIDC_ISSUER must be"],
  [{ ISSUER: "http://id.example.com" }, "must start with https"],
])("%j is refused at the start, with its cause", (variables, cause) => {
  expect(() => read({ ...LEAST, ...variables })).toThrow(cause);
});

test("a short secret key is refused", () => {
  expect(() => readSettings({}, { GLASSMQ_SECRET_KEY: "hunter2" })).toThrow("at least 32 characters");
});
