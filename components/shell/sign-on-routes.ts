import { cookies } from "next/headers";
import type { NextRequest } from "next/server";
import { CLIENT_ADDRESS_HEADER } from "@/contract/console-host.ts";
import { MINUTE_MS } from "@/contract/limits.ts";
import { SIGN_ON_CALLBACK_PATH, SIGN_ON_REASONS, type SignOnAttempt, type SignOnFailure } from "@/contract/sign-on.ts";
import { consoleHost } from "../data/console-host.ts";
import { links } from "../links.ts";
import { destination } from "./destination.ts";
import { keepSession, RENEW_COOKIE, setCookie } from "./session-cookies.ts";

/** The attempt's state completes the name, so that several tabs can sign in at once. */
const ATTEMPT_COOKIE = "glassmq_attempt_";
const ATTEMPT_MS = 15 * MINUTE_MS;
/** A failure travels in a cookie, as a link could put anybody's words on the sign-in page. */
const FAILURE_COOKIE = "glassmq_sign_on_failure";
/** A cookie holds 4 KB, and its value is percent-encoded. */
const NEXT_LENGTH = 1000;

function redirect(path: string): Response {
  const location = new URL(path, consoleHost().publicUrl).href;
  return new Response(null, { status: 303, headers: { location, "cache-control": "no-store" } });
}

async function readCookie<Value>(name: string): Promise<Partial<Value>> {
  try {
    return JSON.parse((await cookies()).get(name)?.value ?? "") ?? {};
  } catch {
    return {};
  }
}

function usableNext(next: unknown): string {
  return typeof next === "string" && next.length <= NEXT_LENGTH ? destination(next, consoleHost().publicUrl) : "/";
}

async function fail(failure: SignOnFailure, next: string): Promise<Response> {
  await setCookie(RENEW_COOKIE, "", 0);
  await setCookie(FAILURE_COOKIE, JSON.stringify(failure), MINUTE_MS, links.signIn());
  return redirect(links.signIn(next));
}

export async function startSignOn({ nextUrl }: NextRequest): Promise<Response> {
  const next = usableNext(nextUrl.searchParams.get("next"));
  const outcome = await consoleHost().startSignOn();
  if (!outcome.ok) return fail(outcome.failure, next);
  const { url, attempt } = outcome.value;
  const kept = JSON.stringify({ ...attempt, next });
  await setCookie(ATTEMPT_COOKIE + attempt.state, kept, ATTEMPT_MS, SIGN_ON_CALLBACK_PATH);
  await setCookie(FAILURE_COOKIE, "", 0, links.signIn());
  return redirect(url);
}

export async function finishSignOn({ nextUrl, headers }: NextRequest): Promise<Response> {
  const name = ATTEMPT_COOKIE + nextUrl.searchParams.get("state");
  const { state, nonce, codeVerifier, next } = await readCookie<SignOnAttempt & { next: string }>(name);
  if (!state || !nonce || !codeVerifier) return fail({ reason: "expired", detail: "" }, "/");
  await setCookie(name, "", 0, SIGN_ON_CALLBACK_PATH);
  const address = headers.get(CLIENT_ADDRESS_HEADER) ?? "";
  const outcome = await consoleHost().finishSignOn(nextUrl.search, { state, nonce, codeVerifier }, address);
  if (!outcome.ok) return fail(outcome.failure, usableNext(next));
  await keepSession(outcome.value, true);
  return redirect(usableNext(next));
}

export interface SignOnOffer {
  /** Sign-on starts there, whatever address the page was opened at, because the provider sends the browser back there. */
  publicUrl: string;
  renews: boolean;
  failure: SignOnFailure | undefined;
}

/** What the sign-in page shows of single sign-on, if it is set up. */
export async function readSignOnOffer(): Promise<SignOnOffer | undefined> {
  // A cookie that this request has just cleared is still there, but empty.
  const renews = Boolean((await cookies()).get(RENEW_COOKIE)?.value);
  const { singleSignOn, publicUrl } = consoleHost();
  if (!singleSignOn) return undefined;
  const { reason, detail } = await readCookie<SignOnFailure>(FAILURE_COOKIE);
  const failure = reason && SIGN_ON_REASONS.includes(reason) ? { reason, detail: String(detail) } : undefined;
  return { publicUrl, renews, failure };
}
