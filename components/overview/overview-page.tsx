"use client";

import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { LIMITS } from "@/contract/limits.ts";
import { TroubleNotices } from "../admin/health/troubles.tsx";
import { CreateTopicButton } from "../configure/create-topic-button.tsx";
import { useRead } from "../data/use-read.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { AttentionPanel } from "./attention-panel.tsx";
import { useFigureView } from "./figure-view.ts";
import { FiguresTable } from "./figures-table.tsx";
import { GettingStarted } from "./getting-started.tsx";
import { Totals } from "./totals.tsx";

export function OverviewPage(): ReactNode {
  const t = useTranslations();
  const [{ rows, filter, ...order }] = useFigureView();
  const limit = Math.min(Math.max(rows, 1), LIMITS.maxPage);
  const query = useRead(
    "getOverview",
    { query: { limit, filter: filter.slice(0, 60), ...order } },
    { keepPrevious: true },
  );
  return (
    <Page title={t("shell.overview")} actions={<CreateTopicButton />}>
      <Loaded query={query}>
        {(overview) => {
          const { table, totals, troubles, attention } = overview;
          return (
            <>
              <TroubleNotices troubles={troubles} />
              {table?.topicCount ? (
                <>
                  {attention.length + troubles.length === 0 && <Notice tone="good">{t("overview.calm")}</Notice>}
                  <AttentionPanel titled overview={overview} />
                  <Totals figures={totals} />
                  <FiguresTable title={t("overview.table")} table={table} />
                  {totals.counts.succeeded === 0 && table.topicCount === 1 && (
                    <GettingStarted topic={table.rows[0]?.topic} />
                  )}
                </>
              ) : (
                <GettingStarted />
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
