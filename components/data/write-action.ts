"use server";

import type { Input, Output, WriteName } from "@/components/data/routes.ts";
import type { Outcome } from "@/contract/console-host.ts";
import { consoleHost, currentSession } from "./console-host.ts";

/** Anyone can post to a server action. The host checks the session, the rights and the input, as the API does. */
export async function write<N extends WriteName>(route: N, input: Input<N>, key?: string): Promise<Outcome<Output<N>>> {
  return consoleHost().call(await currentSession(), route, input, key);
}
