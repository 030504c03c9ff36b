import { notifyManager, type Query, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useCallback, useSyncExternalStore } from "react";
import { useTranslations } from "use-intl";
import { ApiError, isOutage, isSignedOut } from "../data/api-error.ts";
import { useFormat } from "../text/format.ts";
import { Failure } from "../ui/failure.tsx";
import { Notice } from "../ui/notice.tsx";
import { useNow } from "../ui/time.tsx";

function oldestStale(queries: Query[]): Query["state"] | undefined {
  // Who is signed in is not a figure, but on a paused page only that read shows that the session has ended.
  return queries
    .filter((query) => query.isActive())
    .filter(({ queryKey, state: { error } }) => queryKey[0] !== "getMe" || (error && isSignedOut(error)))
    .map(({ state }) => state)
    .filter(({ error, dataUpdatedAt }) => error && isOutage(error) && dataUpdatedAt > 0)
    .sort((a, b) => a.dataUpdatedAt - b.dataUpdatedAt)[0];
}

function Age({ state }: { state: Query["state"] }): ReactNode {
  const t = useTranslations("shell");
  // It only renders this each second, as `dataUpdatedAt` is by the browser's clock.
  useNow();
  const age = useFormat().duration(Math.ceil((Date.now() - state.dataUpdatedAt) / 1000) * 1000);
  return (
    <Notice tone="warn" className="rounded-none border-b px-4 lg:px-6">
      {state.error && isSignedOut(state.error) ? (
        <Failure error={state.error} />
      ) : (
        t(state.error instanceof ApiError ? "staleDatabase" : "stale", { age })
      )}
    </Notice>
  );
}

/** Says how old the figures on screen are, whenever a refresh of any of them has failed. */
export function StaleNotice(): ReactNode {
  const cache = useQueryClient().getQueryCache();
  const subscribe = useCallback((notify: () => void) => cache.subscribe(notifyManager.batchCalls(notify)), [cache]);
  const state = useSyncExternalStore(
    subscribe,
    () => oldestStale(cache.getAll()),
    () => undefined,
  );
  return state && <Age state={state} />;
}
