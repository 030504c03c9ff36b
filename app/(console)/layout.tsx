import type { ReactNode } from "react";
import { DataProvider } from "@/components/data/data-provider.tsx";
import type { ReadPaths } from "@/components/data/routes.ts";
import { UrlStateProvider } from "@/components/data/url-state.tsx";
import { Shell } from "@/components/shell/shell.tsx";
import type { Route } from "@/contract/route.ts";
import { routes } from "@/contract/routes/index.ts";

const READ_PATHS = Object.fromEntries(
  Object.entries<Route>(routes).flatMap(([name, route]) => (route.method === "GET" ? [[name, route.path]] : [])),
) as ReadPaths;

export default function ConsoleLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <UrlStateProvider>
      <DataProvider paths={READ_PATHS}>
        <Shell>{children}</Shell>
      </DataProvider>
    </UrlStateProvider>
  );
}
