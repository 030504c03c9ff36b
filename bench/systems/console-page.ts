import { SESSION_COOKIE } from "../../contract/console-host.ts";
import type { Address } from "./http.ts";

/** The pace of the console's live refresh. */
export const REFRESH_MS = 3000;

/** What the first page reads. */
export const OVERVIEW_READS = ["/overview", "/dead-letter-queues?limit=5"];

async function get(url: string, headers: Record<string, string>): Promise<void> {
  const response = await fetch(url, { headers, redirect: "manual" });
  await response.arrayBuffer();
  if (response.status !== 200) throw new Error(`GET ${url}: ${response.status}`);
}

/** Has the server render the first page. Pages hold no data, so any cookie will do. */
export function renderPage({ url }: Address): Promise<void> {
  return get(`${url}/`, { cookie: `${SESSION_COOKIE}=any` });
}

export async function refreshPage({ url, token }: Address): Promise<void> {
  await Promise.all(OVERVIEW_READS.map((path) => get(`${url}/api/v1${path}`, { authorization: `Bearer ${token}` })));
}
