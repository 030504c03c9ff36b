"use client";

import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { useFilter } from "../filter/use-filter.ts";
import { Page } from "../ui/page.tsx";
import { usePaging } from "../ui/pager.tsx";
import { AboutCause } from "./about-cause.tsx";
import { DeliveryList } from "./delivery-list.tsx";
import { ExportMenu } from "./export-menu.tsx";
import { FilterBar } from "./filter-bar.tsx";
import type { Selection } from "./selection.ts";

export function MessagesPage(): ReactNode {
  const t = useTranslations("shell");
  const [filter] = useFilter();
  const paging = usePaging();
  const [selection, setSelection] = useState<Selection | null>(null);
  return (
    <Page title={t("messages")} actions={<ExportMenu filter={filter} selection={selection} />}>
      <FilterBar />
      <AboutCause filter={filter} />
      {/* The key drops a selection when the list that it was made in goes. */}
      <DeliveryList
        key={JSON.stringify([filter, paging.cursor])}
        filter={filter}
        paging={paging}
        onSelect={setSelection}
      />
    </Page>
  );
}
