import { z } from "zod";
import { type Setting, text, wholeNumber } from "./setting.ts";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

const issuer = z
  .url({ protocol: /^https?$/, error: "must be an address such as https://id.example.com", abort: true })
  .refine((address) => {
    const { protocol, hostname } = new URL(address);
    return protocol === "https:" || LOOPBACK.test(hostname);
  }, "must start with https, unless the provider is on this machine")
  // Providers often show the address of this document. Given that, the library would not check the issuer in it.
  .transform((address) => address.replace(/\/\.well-known\/openid-configuration\/?$/, ""));

function splitValues(given: string): unknown {
  if (!given.startsWith("[")) return given.split(/\s*,\s*/).filter(Boolean);
  try {
    return JSON.parse(given);
  } catch {
    return undefined;
  }
}

const LIST_RULE = "must be values split by commas, or a JSON array of strings";
const claimValues = text
  .trim()
  .default("")
  .transform(splitValues)
  .pipe(z.array(z.string(LIST_RULE), LIST_RULE));

/** Single sign-on by OpenID Connect. */
export const OIDC_SETTINGS = {
  oidcIssuer: {
    name: "oidc-issuer",
    value: "url",
    help: "the OpenID Connect provider, for single sign-on to the console",
    schema: issuer.optional(),
  },
  oidcClientId: { name: "oidc-client-id", value: "id", help: "the client there", schema: text.trim().optional() },
  oidcClientSecret: {
    name: "oidc-client-secret",
    value: "secret",
    help: "its secret, unless it is a public client",
    schema: text.trim().optional(),
  },
  oidcScopes: {
    name: "oidc-scopes",
    value: "scopes",
    help: "the scopes to ask for",
    default: "openid profile email",
    schema: text,
  },
  oidcNameClaim: {
    name: "oidc-name-claim",
    value: "claim",
    help: "the claim that names a user; else preferred_username, email, name or sub",
    schema: text.trim().optional(),
  },
  oidcRoleClaim: {
    name: "oidc-role-claim",
    value: "claim",
    help: "the claim that gives roles, or a path to it such as realm_access.roles",
    default: "groups",
    schema: text.trim(),
  },
  oidcAdmins: { name: "oidc-admins", value: "values", help: "its values that make an admin", schema: claimValues },
  oidcOperators: { name: "oidc-operators", value: "values", help: "those that make an operator", schema: claimValues },
  oidcViewers: {
    name: "oidc-viewers",
    value: "values",
    help: "those that make a viewer; * is everyone",
    schema: claimValues,
  },
  oidcSessionMinutes: {
    name: "oidc-session-minutes",
    value: "minutes",
    help: "how long a session lasts before the provider is asked again",
    default: "60",
    schema: wholeNumber(5, 20_160),
  },
} as const satisfies Record<string, Setting>;
