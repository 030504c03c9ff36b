"use client";

import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, useEffect } from "react";

let guarded = false;

/**
 * nuqs writes the address at once. Next.js renders it in a transition, and then writes it back with `replaceState`,
 * over any change made meanwhile. nuqs would build its next address on that stale one, and so lose the change for good.
 *
 * The router's writes are told from those of nuqs by being relative. The price is that `router.replace` cannot change
 * only the query: use nuqs for that.
 */
function keepQueryFromRouter(): void {
  if (guarded) return;
  guarded = true;
  const replaceState = history.replaceState.bind(history);
  history.replaceState = (state, unused, url) => {
    const echo = String(url).startsWith("/") && new URL(String(url), location.href).pathname === location.pathname;
    replaceState(state, unused, echo ? location.href : url);
  };
}

/** Lets the pages below keep filters, ranges and sorting in the URL. */
export function UrlStateProvider({ children }: { children: ReactNode }): ReactNode {
  useEffect(keepQueryFromRouter, []);
  return <NuqsAdapter>{children}</NuqsAdapter>;
}
