import { cookies } from "next/headers";
import { SESSION_COOKIE } from "@/contract/console-host.ts";
import { DAY_MS, SECOND_MS } from "@/contract/limits.ts";
import { consoleHost } from "../data/console-host.ts";

/** Set while the last session came from single sign-on, so that the sign-in page renews it without a click. */
export const RENEW_COOKIE = "glassmq_sign_on";
const RENEW_MS = 14 * DAY_MS;

export async function setCookie(name: string, value: string, lifeMs: number, path = "/"): Promise<void> {
  (await cookies()).set(name, value, {
    httpOnly: true,
    // Not strict: a link in an alert must open signed in, and the provider sends the browser back from its own site.
    sameSite: "lax",
    secure: consoleHost().publicUrl.startsWith("https:"),
    maxAge: Math.ceil(lifeMs / SECOND_MS),
    path,
  });
}

export async function keepSession(
  { session, lifeMs }: { session: string; lifeMs: number },
  renews: boolean,
): Promise<void> {
  await setCookie(RENEW_COOKIE, renews ? "1" : "", renews ? RENEW_MS : 0);
  await setCookie(SESSION_COOKIE, session, lifeMs);
}
