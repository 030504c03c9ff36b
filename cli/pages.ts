import { LIMITS } from "../contract/limits.ts";
import type { Route, RouteOutput } from "../contract/route.ts";
import type { Api } from "./broker-api.ts";

/** Every page of a list. */
export async function readPages<R extends Route>(
  api: Api,
  route: R,
  params?: object,
  filter?: object,
): Promise<RouteOutput<R>[]> {
  const pages: RouteOutput<R>[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await api.call(route, { params, query: { ...filter, limit: LIMITS.maxPage, cursor } } as never);
    pages.push(page);
    cursor = (page as { nextCursor: string | null }).nextCursor;
  } while (cursor);
  return pages;
}
