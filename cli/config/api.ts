import { LIMITS } from "../../contract/limits.ts";
import type { Route, RouteInput, RouteOutput } from "../../contract/route.ts";

/** The part of `BrokerApi` that this folder uses. */
export interface Api {
  call<R extends Route>(route: R, input: RouteInput<R>): Promise<RouteOutput<R>>;
}

/** How many requests are sent side by side. */
export const AT_ONCE = 20;

/** Every page of a list. */
export async function readPages<R extends Route>(api: Api, route: R, params?: object): Promise<RouteOutput<R>[]> {
  const pages: RouteOutput<R>[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await api.call(route, { params, query: { limit: LIMITS.maxPage, cursor } } as never);
    pages.push(page);
    cursor = (page as { nextCursor: string | null }).nextCursor;
  } while (cursor);
  return pages;
}
