"use client";

import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { links } from "../links.ts";
import { Link } from "../ui/link.tsx";
import { AccountMenu } from "./account-menu.tsx";
import { LiveToggle } from "./live-toggle.tsx";
import { Logo } from "./logo.tsx";
import { Navigation } from "./navigation.tsx";
import { SearchBox } from "./search-box.tsx";
import { StaleNotice } from "./stale-notice.tsx";
import { useOperationRefresh } from "./use-operation-refresh.ts";
import { useWriteFailures } from "./use-write-failures.tsx";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const t = useTranslations("shell");
  useWriteFailures();
  useOperationRefresh();
  return (
    <>
      <header className="sticky top-0 z-30 bg-page">
        <a
          href="#content"
          className="absolute top-2 left-2 z-10 -translate-y-20 rounded-md border bg-surface px-3 py-1.5 focus:translate-y-0"
        >
          {t("skip")}
        </a>
        <div className="flex h-12 items-center border-b pr-2 lg:pr-4">
          <div className="flex h-full shrink-0 items-center px-4 lg:w-48 lg:border-r lg:px-5">
            <Link
              href={links.overview()}
              className="flex items-center gap-2 rounded font-semibold text-[15px] tracking-tight"
            >
              <Logo size={20} />
              <span className="max-sm:sr-only">GlassMQ</span>
            </Link>
          </div>
          <div className="flex min-w-0 flex-1 items-center justify-between gap-2 lg:pl-6">
            <SearchBox />
            <div className="flex gap-1">
              <LiveToggle />
              <AccountMenu />
            </div>
          </div>
        </div>
        <div className="max-lg:border-b lg:fixed lg:top-12 lg:bottom-0 lg:w-48 lg:border-r lg:bg-page lg:pt-2">
          <Navigation />
        </div>
        <div className="lg:pl-48">
          <StaleNotice />
        </div>
      </header>
      <main id="content" className="lg:pl-48">
        {children}
      </main>
    </>
  );
}
