import {
  parseAsBoolean,
  parseAsInteger,
  parseAsString,
  parseAsStringLiteral,
  type UseQueryStatesReturn,
  useQueryStates,
} from "nuqs";
import { FIGURE_SORTS, type FigureView, sortedRows } from "@/contract/look/figure-rows.ts";
import type { FigureRow, TopicFigures } from "@/contract/look/figures.ts";

export const ROWS_AT_A_TIME = 100;

const VIEW = {
  filter: parseAsString.withDefault(""),
  sort: parseAsStringLiteral(FIGURE_SORTS).withDefault("name"),
  descending: parseAsBoolean.withDefault(false),
  rows: parseAsInteger.withDefault(ROWS_AT_A_TIME),
};

export interface FigureTable {
  rows: FigureRow[];
  matchingRows: number;
}

/** How the table of figures is filtered and sorted, and how many rows it shows. It is kept in the URL. */
export function useFigureView(): UseQueryStatesReturn<typeof VIEW> {
  return useQueryStates(VIEW);
}

/** The table of one topic, whose figures the page has anyway. */
export function tableOf(topic: TopicFigures, view: FigureView & { rows: number }): FigureTable {
  const sorted = sortedRows([topic], view);
  const rows = sorted.slice(0, view.rows).map(({ group }) => ({
    topic: topic.name,
    group: group?.name ?? null,
    paused: group?.paused ?? false,
    unread: topic.groups.length === 0,
    figures: group ?? topic,
  }));
  return { rows, matchingRows: sorted.length };
}
