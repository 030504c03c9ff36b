import type { SignOnAttempt, SignOnOutcome } from "../../contract/sign-on.ts";
import type { AccessContext } from "../access/authenticate.ts";
import { type OpenedSession, openSession } from "../access/sessions.ts";
import { changeUsers } from "../access/users.ts";
import { syncUser } from "./accounts.ts";
import { claimAt, hasUnverifiedRole, nameOf, roleOf } from "./claims.ts";
import { SignOnError } from "./error.ts";
import { Provider } from "./provider.ts";

/** Single sign-on to the console, by OpenID Connect. */
export class SignOn {
  private readonly access: AccessContext;
  private readonly provider: Provider | undefined;

  constructor(access: AccessContext) {
    const { oidc, publicUrl } = access.options;
    this.access = access;
    this.provider = oidc && new Provider(oidc, publicUrl);
  }

  /** Gives the provider's page to send the browser to. */
  start(): Promise<SignOnOutcome<{ url: string; attempt: SignOnAttempt }>> {
    return this.withProvider((provider) => provider.start());
  }

  finish(query: string, attempt: SignOnAttempt, clientAddress: string): Promise<SignOnOutcome<OpenedSession>> {
    const { access } = this;
    return this.withProvider(async (provider) => {
      const { options } = provider;
      const claims = await provider.finish(query, attempt);
      const identity = { issuer: claims.iss, subject: claims.sub };
      const account = { identity, name: nameOf(claims, options), role: roleOf(claims, options) };
      const opened = await changeUsers(access, async (tx, all) => {
        const user = await syncUser(access, tx, all, account);
        return user && openSession(access, tx, user, options.sessionMs, clientAddress);
      });
      if (opened) return opened;
      const held = JSON.stringify(claimAt(claims, options.roleClaim))?.slice(0, 2000);
      const why = hasUnverifiedRole(claims, options) ? 'lacks "email_verified": true' : "gives no role";
      const cause = held
        ? `The claim "${options.roleClaim}" of ${account.name} is ${held}, which ${why}.`
        : `${account.name} has no claim "${options.roleClaim}". The provider sent: ${Object.keys(claims).join(", ")}.`;
      throw new SignOnError("no_role", options.roleClaim, cause);
    });
  }

  private async withProvider<Value>(work: (provider: Provider) => Promise<Value>): Promise<SignOnOutcome<Value>> {
    if (!this.provider) return { ok: false, failure: { reason: "off", detail: "" } };
    try {
      return { ok: true, value: await work(this.provider) };
    } catch (error) {
      if (!(error instanceof SignOnError)) {
        return { ok: false, failure: { reason: "unavailable", detail: this.access.troubles.refuse(error).message } };
      }
      this.access.log.warn({ reason: error.failure.reason, cause: error.message }, "a single sign-on failed");
      return { ok: false, failure: error.failure };
    }
  }
}
