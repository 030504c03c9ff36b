import clsx from "clsx";
import { SearchX } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useTranslations } from "use-intl";
import { LIMITS } from "@/contract/limits.ts";
import { FIGURE_COLUMNS, type FigureView } from "@/contract/look/figure-rows.ts";
import type { FigureRow } from "@/contract/look/figures.ts";
import { links } from "../links.ts";
import { PausedBadge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Input } from "../ui/field.tsx";
import { GroupLink } from "../ui/group-link.tsx";
import { Link } from "../ui/link.tsx";
import { NameTd } from "../ui/name-cell.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { FigureCells } from "./figure-cells.tsx";
import { type FigureTable, ROWS_AT_A_TIME, useFigureView } from "./figure-view.ts";

function Name({ row: { topic, group, paused }, ranked }: { row: FigureRow; ranked: boolean }): ReactNode {
  if (!group)
    return (
      <Link href={links.topic(topic)} className="quiet-link font-semibold">
        {topic}
      </Link>
    );
  return (
    <span className="flex items-center gap-1.5">
      <span className={clsx(!ranked && "pl-4")}>
        {ranked ? (
          <GroupLink topic={topic} group={group} />
        ) : (
          <Link href={links.group(topic, group)} className="quiet-link">
            {group}
          </Link>
        )}
      </span>
      {paused && <PausedBadge />}
    </span>
  );
}

export function FiguresTable({
  title,
  table: { rows, matchingRows },
}: {
  title: string;
  table: FigureTable;
}): ReactNode {
  const t = useTranslations();
  const [view, setView] = useFigureView();
  const sortBy = (sort: FigureView["sort"]): ComponentProps<typeof Th>["sort"] => ({
    direction: view.sort !== sort ? undefined : view.descending ? "descending" : "ascending",
    toggle: () => setView({ sort, descending: view.sort === sort ? !view.descending : sort !== "name" }),
  });
  const head = (
    <>
      <Th sort={sortBy("name")}>{t("common.name")}</Th>
      {FIGURE_COLUMNS.map((column) => (
        <Th key={column} title={t(`overview.meanings.${column}`)} numeric sort={sortBy(column)}>
          {t(`overview.columns.${column}`)}
        </Th>
      ))}
      <Th>{t("overview.trend")}</Th>
    </>
  );
  const filter = (
    <Input
      type="search"
      aria-label={t("overview.filter")}
      placeholder={t("overview.filter")}
      maxLength={60}
      value={view.filter}
      onChange={({ target }) => setView({ filter: target.value })}
      className="w-44"
    />
  );
  return (
    <Panel title={title} actions={filter}>
      {rows.length === 0 ? (
        <EmptyState icon={SearchX} title={t("overview.noMatch")} />
      ) : (
        <Table long label={title} head={head}>
          {rows.map((row) => (
            <Row key={`${row.topic}/${row.group ?? ""}`} className={clsx(!row.group && "bg-page")}>
              <NameTd>
                <Name row={row} ranked={view.sort !== "name"} />
              </NameTd>
              {row.unread ? (
                <Td colSpan={FIGURE_COLUMNS.length + 1} className="text-muted text-xs">
                  {t("overview.noGroups")}
                </Td>
              ) : (
                <FigureCells row={row} />
              )}
            </Row>
          ))}
        </Table>
      )}
      {matchingRows > rows.length && (
        <div className="flex items-center justify-between border-t px-4 py-2 text-muted text-xs">
          {t("overview.shown", { shown: rows.length, total: matchingRows })}
          <Button
            size="sm"
            disabled={view.rows >= LIMITS.maxPage}
            onClick={() => setView({ rows: view.rows + ROWS_AT_A_TIME })}
          >
            {t("common.loadMore")}
          </Button>
        </div>
      )}
    </Panel>
  );
}
