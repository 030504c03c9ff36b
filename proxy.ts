import { type NextRequest, NextResponse } from "next/server";
import { links } from "./components/links.ts";
import { SESSION_COOKIE } from "./contract/console-host.ts";
import { SIGN_ON_CALLBACK_PATH, SIGN_ON_START_PATH } from "./contract/sign-on.ts";

const OPEN_PATHS = [links.signIn(), SIGN_ON_START_PATH, SIGN_ON_CALLBACK_PATH];

function contentSecurityPolicy(): string {
  const development = process.env.NODE_ENV === "development";
  return [
    "default-src 'self'",
    `script-src 'nonce-${btoa(crypto.randomUUID())}' 'strict-dynamic'${development ? " 'unsafe-eval'" : ""}`,
    // Charts and popovers place themselves with style attributes, which cannot carry a nonce.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** Gives each page a fresh script nonce. The redirect is a courtesy: pages hold no data, and the API checks the session. */
export function proxy(request: NextRequest): NextResponse {
  const { pathname, search } = request.nextUrl;
  if (request.method === "GET" && !OPEN_PATHS.includes(pathname) && !request.cookies.has(SESSION_COOKIE)) {
    return NextResponse.redirect(new URL(links.signIn(pathname + search), request.url));
  }
  const policy = contentSecurityPolicy();
  const headers = new Headers(request.headers);
  // Next.js finds the nonce in the request's copy of the policy.
  headers.set("Content-Security-Policy", policy);
  return NextResponse.next({ request: { headers }, headers: { "Content-Security-Policy": policy } });
}

export const config = { matcher: "/((?!_next/static|icon\\.svg).*)" };
