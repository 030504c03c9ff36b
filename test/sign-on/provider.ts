import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Provider, { type Configuration } from "oidc-provider";

export const CLIENT = { clientId: "glassmq", clientSecret: "client-secret-0123456789" };

const FORM = `<!doctype html><title>Provider</title><form><label>Account <input name="account"></label>
<button>Allow</button> <button name="cancel" value="1">Cancel</button></form>`;

/**
 * A real OpenID Connect provider, which requires PKCE. Its page asks only for the account's id. It is at `localhost`,
 * which for a browser is another site than the broker's 127.0.0.1.
 */
export async function testProvider(publicUrl: string, settings: Configuration = {}) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;
  const accounts = new Map<string, object>();
  const redirect_uris = [`${publicUrl}/sign-in/callback`];
  const provider = new Provider(issuer, {
    clients: [
      { client_id: CLIENT.clientId, client_secret: CLIENT.clientSecret, redirect_uris },
      { client_id: "public", token_endpoint_auth_method: "none", redirect_uris },
    ],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["cookie-key"] },
    claims: { profile: ["preferred_username", "name", "groups", "realm_access"], email: ["email", "email_verified"] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) }),
    ...settings,
  });

  async function interact(request: IncomingMessage, response: ServerResponse, query: URLSearchParams) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = query.get("account");
    if (query.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
    if (!accountId) return void response.setHeader("content-type", "text/html").end(FORM);
    const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
    grant.addOIDCScope(String(params.scope));
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }

  const handle = provider.callback();
  const state = { isDown: false, refusesUserInfo: false };
  server.on("request", (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, issuer);
    if (state.isDown) request.socket.destroy();
    else if (state.refusesUserInfo && pathname === "/me")
      response.writeHead(401, { "www-authenticate": 'Bearer error="invalid_token"' }).end();
    else if (pathname.startsWith("/interaction/")) void interact(request, response, searchParams);
    else void handle(request, response);
  });

  return {
    issuer,
    accounts,
    state,
    /** Does what a browser does from `url` on, and gives the query with which it is sent back. */
    async visit(url: string, answer: Record<string, string>) {
      const cookies = new Map<string, string>();
      for (let next = new URL(url); ; ) {
        if (next.origin !== issuer) return next.search;
        if (next.pathname.startsWith("/interaction/")) next.search = String(new URLSearchParams(answer));
        const headers = { cookie: [...cookies.values()].join("; ") };
        const response = await fetch(next, { redirect: "manual", headers });
        for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0]!, cookie.split(";")[0]!);
        const [location, text] = [response.headers.get("location"), await response.text()];
        if (!location) throw new Error(`The provider answered ${response.status}: ${text}`);
        next = new URL(location, issuer);
      }
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
