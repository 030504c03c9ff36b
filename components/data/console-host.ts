import { cookies } from "next/headers";
import { CONSOLE_HOST_KEY, type ConsoleHost, SESSION_COOKIE } from "@/contract/console-host.ts";

export function consoleHost(): ConsoleHost {
  const host = (globalThis as { [CONSOLE_HOST_KEY]?: ConsoleHost })[CONSOLE_HOST_KEY];
  if (!host) throw new Error("The console runs inside the broker's process. Start it with `glassmq serve`.");
  return host;
}

export async function currentSession(): Promise<string | undefined> {
  return (await cookies()).get(SESSION_COOKIE)?.value;
}
