"use server";

import { cookies, headers } from "next/headers";
import { CLIENT_ADDRESS_HEADER, SESSION_COOKIE } from "@/contract/console-host.ts";
import type { ProblemDocument } from "@/contract/problem.ts";
import { consoleHost, currentSession } from "../data/console-host.ts";

/** Returns why it was refused, or null once the cookie is set. */
export async function signIn(name: string, password: string): Promise<ProblemDocument | null> {
  const host = consoleHost();
  const address = (await headers()).get(CLIENT_ADDRESS_HEADER) ?? "";
  const outcome = await host.signIn(String(name), String(password), address);
  if (!outcome.ok) return outcome.problem;
  (await cookies()).set(SESSION_COOKIE, outcome.value.session, {
    httpOnly: true,
    // Not strict: a link in an alert must open signed in.
    sameSite: "lax",
    secure: host.publicUrl.startsWith("https:"),
    expires: new Date(outcome.value.expiresAt),
  });
  return null;
}

export async function signOut(): Promise<void> {
  const session = await currentSession();
  if (session) await consoleHost().signOut(session);
  (await cookies()).delete(SESSION_COOKIE);
}
