import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { TIME_HEADER } from "@/contract/console-host.ts";
import { routeUrl } from "@/contract/route.ts";
import { ApiError, isOutage } from "./api-error.ts";
import { observeBrokerTime } from "./broker-clock.ts";
import { useData } from "./data-provider.tsx";
import type { Input, Output, ReadName } from "./routes.ts";

export const REFRESH_MS = 3000;
const TIMEOUT_MS = 20_000;

interface ReadOptions<Value> {
  enabled?: boolean;
  /** The pace of live refresh; false reads once. */
  refreshMs?: number | false | ((value: Value | undefined) => number | false);
  /** Shows the last answer while one for new input loads. */
  keepPrevious?: boolean;
  /** For a read that the pause of live refresh must not hold up, such as one that a dialog waits on. */
  evenWhenPaused?: boolean;
}

export type Read<N extends ReadName> = UseQueryResult<Output<N>>;

export async function fetchJson<Value>(url: string, signal: AbortSignal): Promise<Value> {
  const askedAt = Date.now();
  const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
  const time = Number(response.headers.get(TIME_HEADER));
  if (time) observeBrokerTime(time, askedAt);
  const body = await response.json();
  if (!response.ok) throw new ApiError(body);
  return body;
}

/** The address of a GET route, as a download link needs it. */
export function useReadUrl<N extends ReadName>(name: N, input: Input<N>): string {
  const { params, query } = input as { params?: object; query?: object };
  return routeUrl(useData().paths[name], params, query);
}

/** Reads a GET route with the session cookie, and keeps it fresh while live refresh is on. */
export function useRead<N extends ReadName>(name: N, input: Input<N>, options: ReadOptions<Output<N>> = {}): Read<N> {
  const { enabled = true, refreshMs = REFRESH_MS, keepPrevious = false } = options;
  const url = useReadUrl(name, input);
  const live = useData().live || options.evenWhenPaused === true;
  return useQuery<Output<N>>({
    queryKey: [name, url],
    queryFn: ({ signal }) => fetchJson(url, signal),
    enabled,
    placeholderData: keepPrevious ? (keepPreviousData as never) : undefined,
    refetchOnWindowFocus: live && refreshMs !== false,
    refetchOnReconnect: live && refreshMs !== false,
    refetchInterval: ({ state }) => {
      if (!live) return false;
      if (state.error && isOutage(state.error)) return REFRESH_MS;
      return typeof refreshMs === "function" ? refreshMs(state.data) : refreshMs;
    },
  });
}
