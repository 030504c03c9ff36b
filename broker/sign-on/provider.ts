import * as oidc from "openid-client";
import { HOUR_MS } from "../../contract/limits.ts";
import { SIGN_ON_CALLBACK_PATH, type SignOnAttempt } from "../../contract/sign-on.ts";
import type { OidcOptions } from "../ground/ground.ts";
import { type Claims, claimAt, withUserInfo } from "./claims.ts";
import { SignOnError } from "./error.ts";

const TIMEOUT_SECONDS = 10;
const REDISCOVER_MS = HOUR_MS;

/** Only messages and codes are taken from an error, as its other members can hold tokens. */
function describe(error: unknown): string {
  const { message, cause } = error as Error;
  if (!(cause instanceof Error)) return cause instanceof Response ? `${message} ${cause.status}` : message;
  return `${message}: ${(cause as NodeJS.ErrnoException).syscall ? (cause as NodeJS.ErrnoException).code : cause.message}`;
}

function toSignOnError(error: unknown): SignOnError {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError) {
    const said = [error.error, error.error_description].filter(Boolean).join(": ");
    return new SignOnError(error.error === "access_denied" ? "denied" : "refused", said);
  }
  if (error instanceof oidc.WWWAuthenticateChallengeError) {
    return new SignOnError("refused", error.cause[0]?.parameters.error ?? `HTTP ${error.status}`);
  }
  const isAnswer = error instanceof oidc.ClientError && error.code !== "OAUTH_TIMEOUT";
  return new SignOnError(isAnswer ? "invalid" : "unreachable", describe(error));
}

/** The secret goes in the request's body, unless the provider says that it takes it only in a header. */
function clientAuthentication(secret: string | undefined): oidc.ClientAuth {
  return (server, ...request) => {
    if (secret === undefined) return oidc.None()(server, ...request);
    const inBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    return (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...request);
  };
}

/** Speaks OpenID Connect to the provider: the authorization code flow, with PKCE, a state and a nonce. */
export class Provider {
  readonly options: OidcOptions;
  private readonly redirectUri: string;
  private discovered: { configuration: Promise<oidc.Configuration>; at: number } | undefined;

  constructor(options: OidcOptions, publicUrl: string) {
    this.options = options;
    this.redirectUri = publicUrl + SIGN_ON_CALLBACK_PATH;
  }

  async start(): Promise<{ url: string; attempt: SignOnAttempt }> {
    const attempt = {
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
      codeVerifier: oidc.randomPKCECodeVerifier(),
    };
    const url = oidc.buildAuthorizationUrl(await this.configuration(), {
      redirect_uri: this.redirectUri,
      scope: this.options.scopes,
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.codeVerifier),
      code_challenge_method: "S256",
    });
    return { url: url.href, attempt };
  }

  /** Takes the query with which the provider sent the browser back. No token is kept. */
  async finish(query: string, { state, nonce, codeVerifier }: SignOnAttempt): Promise<Claims> {
    const configuration = await this.configuration();
    const url = new URL(this.redirectUri);
    url.search = query;
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: codeVerifier };
    const tokens = await oidc.authorizationCodeGrant(configuration, url, checks).catch((error: unknown) => {
      throw toSignOnError(error);
    });
    const claims = tokens.claims() as Claims;
    // Some providers keep the ID token small, and give the other claims only when they are asked.
    const { roleClaim, nameClaim = "preferred_username" } = this.options;
    const needed = [roleClaim, nameClaim, ...(roleClaim === "email" ? ["email_verified"] : [])];
    const missing = needed.find((name) => claimAt(claims, name) === undefined);
    if (missing === undefined || !configuration.serverMetadata().userinfo_endpoint) return claims;
    const info = await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub).catch((error: unknown) => {
      // Going on without it would rename the user, or take their role away.
      const { failure, message } = toSignOnError(error);
      throw new SignOnError(failure.reason, `the ID token has no "${missing}", and UserInfo failed: ${message}`);
    });
    return withUserInfo(claims, info);
  }

  /** It is not read at start-up, so that a provider that is down never keeps the queue from starting. */
  private configuration(): Promise<oidc.Configuration> {
    if (this.discovered && performance.now() - this.discovered.at < REDISCOVER_MS) return this.discovered.configuration;
    const { issuer, clientId, clientSecret } = this.options;
    // The settings allow http only on this machine.
    const execute = issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [];
    const configuration = oidc
      .discovery(new URL(issuer), clientId, undefined, clientAuthentication(clientSecret), {
        execute,
        timeout: TIMEOUT_SECONDS,
      })
      .catch((error: unknown) => {
        this.discovered = undefined;
        const own = (error as { cause?: { body?: { issuer?: unknown } } }).cause?.body?.issuer;
        const cause = typeof own === "string" ? `its issuer is ${own}, so set exactly that` : describe(error);
        throw new SignOnError("unreachable", `${issuer}: ${cause}`);
      });
    this.discovered = { configuration, at: performance.now() };
    return configuration;
  }
}
