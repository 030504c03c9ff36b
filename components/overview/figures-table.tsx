import clsx from "clsx";
import { SearchX } from "lucide-react";
import { parseAsBoolean, parseAsInteger, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ComponentProps, ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TopicFigures } from "@/contract/look/figures.ts";
import { links } from "../links.ts";
import { PausedBadge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Input } from "../ui/field.tsx";
import { GroupLink } from "../ui/group-link.tsx";
import { Link } from "../ui/link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { FigureCells } from "./figure-cells.tsx";
import { COLUMNS, type FigureRow, figureRows, type View } from "./figure-rows.ts";

const ROWS_AT_A_TIME = 100;

const VIEW = {
  filter: parseAsString.withDefault(""),
  sort: parseAsStringLiteral(["name", ...COLUMNS]).withDefault("name"),
  descending: parseAsBoolean.withDefault(false),
  rows: parseAsInteger.withDefault(ROWS_AT_A_TIME),
};

function Name({ row: { topic, group, paused }, ranked }: { row: FigureRow; ranked: boolean }): ReactNode {
  if (!group)
    return (
      <Link href={links.topic(topic)} title={topic} className="quiet-link font-semibold">
        {topic}
      </Link>
    );
  return (
    <span className="flex items-center gap-1.5">
      <span className="truncate">
        {ranked ? (
          <GroupLink topic={topic} group={group} />
        ) : (
          <Link href={links.group(topic, group)} title={group} className="quiet-link ml-4">
            {group}
          </Link>
        )}
      </span>
      {paused && <PausedBadge />}
    </span>
  );
}

export function FiguresTable({ title, topics }: { title: string; topics: TopicFigures[] }): ReactNode {
  const t = useTranslations();
  const [view, setView] = useQueryStates(VIEW);
  const rows = figureRows(topics, view);
  const sortBy = (sort: View["sort"]): ComponentProps<typeof Th>["sort"] => ({
    direction: view.sort !== sort ? undefined : view.descending ? "descending" : "ascending",
    toggle: () => setView({ sort, descending: view.sort === sort ? !view.descending : sort !== "name" }),
  });
  const head = (
    <>
      <Th sort={sortBy("name")}>{t("common.name")}</Th>
      {COLUMNS.map((column) => (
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
          {rows.slice(0, view.rows).map((row) => (
            <Row key={`${row.topic}/${row.group ?? ""}`} className={clsx(!row.group && "bg-page")}>
              <Td grow>
                <Name row={row} ranked={view.sort !== "name"} />
              </Td>
              {row.unread ? (
                <Td colSpan={COLUMNS.length + 1} className="text-muted text-xs">
                  {t("overview.noGroups")}
                </Td>
              ) : (
                <FigureCells row={row} />
              )}
            </Row>
          ))}
        </Table>
      )}
      {rows.length > view.rows && (
        <div className="flex items-center justify-between border-t px-4 py-2 text-muted text-xs">
          {t("overview.shown", { shown: view.rows, total: rows.length })}
          <Button size="sm" onClick={() => setView({ rows: view.rows + ROWS_AT_A_TIME })}>
            {t("common.loadMore")}
          </Button>
        </div>
      )}
    </Panel>
  );
}
