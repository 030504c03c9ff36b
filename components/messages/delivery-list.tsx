import { type ReactNode, useEffect, useState } from "react";
import { useTranslations } from "use-intl";
import type { ListedDelivery } from "@/contract/look/deliveries.ts";
import type { Output } from "../data/routes.ts";
import { REFRESH_MS, useRead } from "../data/use-read.ts";
import { useCan, useSeesBodies } from "../data/use-rights.ts";
import type { Filter } from "../filter/use-filter.ts";
import { Checkbox } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Pager, type Paging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { Table, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { DeliveryRow } from "./delivery-row.tsx";
import { NoDeliveries } from "./no-deliveries.tsx";
import type { Selection } from "./selection.ts";
import { SelectionBar } from "./selection-bar.tsx";
import { usePointerActivity } from "./use-pointer-activity.ts";

type Listing = Output<"listDeliveries">;

interface DeliveryListProps {
  filter: Filter;
  paging: Paging;
  /** For a list whose filter is not the URL's, and so cannot be widened. */
  empty?: ReactNode;
  onSelect?(selection: Selection | null): void;
}

export function DeliveryList({ filter, paging, empty, onSelect }: DeliveryListProps): ReactNode {
  const t = useTranslations();
  const selectable = useCan()("operate", filter.topic) && filter.unrouted !== "true";
  const [selection, setSelection] = useState<Selection | null>(null);
  useEffect(() => {
    onSelect?.(selection);
    return () => onSelect?.(null);
  }, [selection, onSelect]);
  const seesBodies = useSeesBodies();
  const pointer = usePointerActivity();
  // A search of contents may scan, so it is not repeated by itself. Nor do rows move while the pointer aims at one.
  const refreshMs = filter.text || filter.field || pointer.moving ? false : REFRESH_MS;
  const query = useRead("listDeliveries", { query: { ...filter, cursor: paging.cursor } }, { refreshMs });
  const chosen = selection?.rows ?? [];

  const table = (listing: Listing): ReactNode => {
    const { deliveries, nextCursor, searchedBackTo } = listing;
    const all = selection?.all ?? false;
    const select = (rows: ListedDelivery[]): void =>
      setSelection(rows.length > 0 || all ? { listing, rows, all } : null);
    const toggle = (row: ListedDelivery): void =>
      select(chosen.includes(row) ? chosen.filter((other) => other !== row) : [...chosen, row]);
    const wholePage = chosen.length === deliveries.length;
    const head = (
      <>
        {selectable && (
          <Th className="pr-0">
            <Checkbox
              label={<span className="sr-only">{t("messages.selectPage")}</span>}
              checked={wholePage}
              ref={(box) => {
                if (box) box.indeterminate = chosen.length > 0 && !wholePage;
              }}
              onChange={() => (wholePage ? setSelection(null) : select(deliveries))}
            />
          </Th>
        )}
        <Th>{t("messages.id")}</Th>
        <Th>{t("common.state")}</Th>
        <Th>{t("messages.where")}</Th>
        <Th>{t("common.key")}</Th>
        <Th>{t(seesBodies ? "messages.content" : "messages.filters.error")}</Th>
        <Th numeric>{t("messages.attempts")}</Th>
        <Th numeric>{t("messages.published")}</Th>
      </>
    );
    return (
      <>
        {deliveries.length === 0 ? (
          (empty ?? (
            <NoDeliveries onContinue={nextCursor ? () => paging.go([...paging.trail, nextCursor]) : undefined} />
          ))
        ) : (
          <Table label={t("shell.messages")} head={head} onPointerMove={pointer.onMove}>
            {deliveries.map((row) => (
              <DeliveryRow
                key={`${row.id}/${row.group}`}
                delivery={row}
                selection={selectable ? { selected: chosen.includes(row), toggle: () => toggle(row) } : undefined}
              />
            ))}
          </Table>
        )}
        {searchedBackTo && nextCursor && (
          <p className="border-t px-4 py-2 text-muted text-xs">
            {t.rich("messages.searchedBackTo", { when: () => <Time at={searchedBackTo} /> })}
          </p>
        )}
        <Pager paging={paging} nextCursor={nextCursor} />
      </>
    );
  };

  return (
    <>
      <Panel>
        <Loaded query={query}>{(latest) => table(selection?.listing ?? latest)}</Loaded>
      </Panel>
      {selection && (
        <SelectionBar
          selection={selection}
          filter={filter}
          onSelectAll={() => setSelection({ ...selection, rows: selection.listing.deliveries, all: true })}
          onClear={() => setSelection(null)}
        />
      )}
    </>
  );
}
