import { type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Operation } from "@/contract/operations.ts";
import { routeUrl } from "@/contract/route.ts";
import { isOutage } from "../data/api-error.ts";
import { useData } from "../data/data-provider.tsx";
import { fetchJson, REFRESH_MS } from "../data/use-read.ts";

const FIRST_LOOK_MS = 200;

function isAtWork({ state }: Operation): boolean {
  return state === "running" || state === "preparing";
}

async function follow(client: QueryClient, url: string, started: Operation, signal: AbortSignal): Promise<void> {
  let operation = started;
  for (let waitMs = FIRST_LOOK_MS; isAtWork(operation); waitMs = Math.min(2 * waitMs, REFRESH_MS)) {
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    if (signal.aborted) return;
    const before = operation;
    operation = await fetchJson<Operation>(url, signal).catch((error: Error) =>
      isOutage(error) ? before : { ...before, state: "done" },
    );
    const ended = !isAtWork(operation);
    // Only the last refresh interrupts a read, so that a slow search gets to finish.
    if (ended || operation.applied > before.applied) void client.invalidateQueries({}, { cancelRefetch: ended });
  }
}

/**
 * An operation goes on after its start has been answered. This refreshes the page as it does, even a list that does not
 * refresh by itself, such as a search of bodies, or any list while live refresh is paused.
 */
export function useOperationRefresh(): void {
  const client = useQueryClient();
  const { paths } = useData();
  useEffect(() => {
    const stop = new AbortController();
    const unsubscribe = client.getMutationCache().subscribe((event) => {
      if (event.type !== "updated" || event.action.type !== "success") return;
      if (event.mutation.meta?.name !== "startOperation") return;
      const operation = event.action.data as Operation;
      void follow(client, routeUrl(paths.getOperation, { id: operation.id }), operation, stop.signal);
    });
    return () => {
      unsubscribe();
      stop.abort();
    };
  }, [client, paths]);
}
