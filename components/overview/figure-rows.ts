import type { Figures, TopicFigures } from "@/contract/look/figures.ts";

export const COLUMNS = [
  "backlog",
  "oldestPendingMs",
  "inPerSecond",
  "outPerSecond",
  "failureRate",
  "retryRate",
  "dead",
  "consumers",
] as const;
type Column = (typeof COLUMNS)[number];

export interface FigureRow {
  topic: string;
  /** Null in the row that sums a topic. */
  group: string | null;
  paused: boolean;
  /** A topic that no group reads has no deliveries, and so no figures. */
  unread?: boolean;
  figures: Figures;
}

export interface View {
  filter: string;
  sort: Column | "name";
  descending: boolean;
}

const figureOf = ({ figures }: FigureRow, column: Column): number =>
  column === "dead" ? figures.counts.dead : figures[column];
const collator = new Intl.Collator(undefined, { numeric: true });

/** By name, each topic stands above its groups. By a figure, groups of all topics are ranked together. */
export function figureRows(topics: TopicFigures[], { filter, sort, descending }: View): FigureRow[] {
  const words = filter.toLowerCase().split(/[\s/]+/);
  const matches = (name: string): boolean => words.every((word) => name.toLowerCase().includes(word));
  const sign = descending ? -1 : 1;
  const byName = (a: { name: string }, b: { name: string }): number =>
    (sort === "name" ? sign : 1) * collator.compare(a.name, b.name);
  const rows = topics.toSorted(byName).flatMap((topic): FigureRow[] => {
    const groups = topic.groups
      .filter(({ name }) => matches(`${topic.name}/${name}`))
      .sort(byName)
      .map((figures) => ({ topic: topic.name, group: figures.name, paused: figures.paused, figures }));
    const hasOwnRow = groups.length > 0 ? sort === "name" : matches(topic.name);
    return hasOwnRow
      ? [
          { topic: topic.name, group: null, paused: false, unread: topic.groups.length === 0, figures: topic },
          ...groups,
        ]
      : groups;
  });
  return sort === "name" ? rows : rows.sort((a, b) => sign * (figureOf(a, sort) - figureOf(b, sort)));
}
