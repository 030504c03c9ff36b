"use server";

import { cookies, headers } from "next/headers";
import { CLIENT_ADDRESS_HEADER, SESSION_COOKIE } from "@/contract/console-host.ts";
import type { ProblemDocument } from "@/contract/problem.ts";
import { consoleHost, currentSession } from "../data/console-host.ts";
import { keepSession, RENEW_COOKIE } from "./session-cookies.ts";

/** Returns why it was refused, or null once the cookie is set. */
export async function signIn(name: string, password: string): Promise<ProblemDocument | null> {
  const address = (await headers()).get(CLIENT_ADDRESS_HEADER) ?? "";
  const outcome = await consoleHost().signIn(String(name), String(password), address);
  if (!outcome.ok) return outcome.problem;
  await keepSession(outcome.value, false);
  return null;
}

export async function signOut(): Promise<void> {
  const session = await currentSession();
  if (session) await consoleHost().signOut(session);
  for (const name of [RENEW_COOKIE, SESSION_COOKIE]) (await cookies()).delete(name);
}
