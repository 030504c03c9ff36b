import type { OidcOptions } from "../broker/ground/ground.ts";
import { MINUTE_MS } from "../contract/limits.ts";
import type { Settings } from "./settings.ts";
import { StartupError } from "./startup-error.ts";

/** Gathers the settings of OpenID Connect, and refuses a set with which nobody could sign in. */
export function oidcOptions(settings: Settings): OidcOptions | undefined {
  const { oidcIssuer: issuer, oidcClientId: clientId } = settings;
  const roles = { admin: settings.oidcAdmins, operator: settings.oidcOperators, viewer: settings.oidcViewers };
  const hasRoles = Object.values(roles).some((values) => values.length > 0);
  if (!issuer && !clientId && !settings.oidcClientSecret && !hasRoles) return undefined;
  if (!issuer || !clientId) {
    throw new StartupError(`Single sign-on also needs ${issuer ? "GLASSMQ_OIDC_CLIENT_ID" : "GLASSMQ_OIDC_ISSUER"}.`);
  }
  if (!hasRoles) {
    throw new StartupError(
      "Single sign-on gives nobody a role. Set GLASSMQ_OIDC_ADMINS, GLASSMQ_OIDC_OPERATORS or GLASSMQ_OIDC_VIEWERS.",
    );
  }
  return {
    issuer,
    clientId,
    clientSecret: settings.oidcClientSecret,
    scopes: [...new Set(["openid", ...settings.oidcScopes.split(/[\s,]+/).filter(Boolean)])].join(" "),
    nameClaim: settings.oidcNameClaim,
    roleClaim: settings.oidcRoleClaim,
    roles,
    sessionMs: settings.oidcSessionMinutes * MINUTE_MS,
  };
}
