import type { ProblemDocument } from "./problem.ts";
import type { RouteInput, RouteOutput } from "./route.ts";
import type { RouteName, RouteOf } from "./routes/index.ts";
import type { SignOnAttempt, SignOnOutcome } from "./sign-on.ts";

export const SESSION_COOKIE = "glassmq_session";

/** Set by the server on every request that it hands to Next.js, replacing what the browser sent. */
export const CLIENT_ADDRESS_HEADER = "x-glassmq-client-address";

/** On the answer to each GET route: the broker's clock, in epoch milliseconds. */
export const TIME_HEADER = "x-glassmq-time";

/** Next.js bundles modules again per layer, so the one host lives on `globalThis` under this key. */
export const CONSOLE_HOST_KEY = Symbol.for("glassmq.consoleHost");

/** `repeated` says that the write had taken effect before, and that this is the answer from then. */
export type Outcome<Value> = { ok: true; value: Value; repeated?: true } | { ok: false; problem: ProblemDocument };

/** What the console's server side may ask of the broker. It runs in another thread, so only plain data passes. */
export interface ConsoleHost {
  publicUrl: string;
  /** Whether an OpenID Connect provider is set. */
  singleSignOn: boolean;
  signIn(name: string, password: string, clientAddress: string): Promise<Outcome<{ session: string; lifeMs: number }>>;
  /** Gives the provider's page to send the browser to. */
  startSignOn(): Promise<SignOnOutcome<{ url: string; attempt: SignOnAttempt }>>;
  /** Takes the query with which the provider sent the browser back. */
  finishSignOn(
    query: string,
    attempt: SignOnAttempt,
    clientAddress: string,
  ): Promise<SignOnOutcome<{ session: string; lifeMs: number }>>;
  signOut(session: string): Promise<void>;
  /**
   * Runs an API route as the signed-in user, with the same validation, checks and audit as over HTTP. Equal writes with
   * the same random `key` take effect once.
   */
  call<N extends RouteName>(
    session: string | undefined,
    route: N,
    input: RouteInput<RouteOf<N>>,
    key?: string,
  ): Promise<Outcome<RouteOutput<RouteOf<N>>>>;
}
