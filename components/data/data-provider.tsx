"use client";

import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { createContext, type ReactNode, use, useEffect, useMemo, useState } from "react";
import { links } from "../links.ts";
import { isSignedOut } from "./api-error.ts";
import type { ReadPaths } from "./routes.ts";
import { askBeforeUnload, hasUnsavedWork } from "./unsaved-work.ts";
import { WriteKeys } from "./write-keys.ts";

interface Data {
  paths: ReadPaths;
  live: boolean;
  setLive(live: boolean): void;
  writeKeys: WriteKeys;
  /** What `useKeptState` holds, by name. */
  kept: Map<string, unknown>;
  /** By the same names: whether a reload would now lose work. */
  unsavedChecks: Map<string, () => boolean>;
}

const DataContext = createContext<Data | null>(null);

export function useData(): Data {
  const data = use(DataContext);
  if (!data) throw new Error("useData needs a DataProvider above it.");
  return data;
}

/** With unsaved work the page stays, and offers to sign in in another tab. */
function signInIfNeeded(error: Error): void {
  if (isSignedOut(error) && !hasUnsavedWork()) location.assign(links.signIn(location.pathname + location.search));
}

function createClient(): QueryClient {
  return new QueryClient({
    queryCache: new QueryCache({ onError: signInIfNeeded }),
    mutationCache: new MutationCache({ onError: signInIfNeeded }),
    // The browser's idea of being offline says nothing about a broker on the same machine or network.
    defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  });
}

export function DataProvider({ paths, children }: { paths: ReadPaths; children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  const [live, setLive] = useState(true);
  const [memory] = useState(() => ({
    writeKeys: new WriteKeys(),
    kept: new Map<string, unknown>(),
    unsavedChecks: new Map<string, () => boolean>(),
  }));
  useEffect(() => askBeforeUnload(() => [...memory.unsavedChecks.values()].some((isUnsaved) => isUnsaved())), [memory]);
  const data = useMemo(() => ({ paths, live, setLive, ...memory }), [paths, live, memory]);
  return (
    <QueryClientProvider client={client}>
      <DataContext value={data}>{children}</DataContext>
    </QueryClientProvider>
  );
}
