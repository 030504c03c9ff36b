import type { Figures } from "./figures.ts";

export const FIGURE_COLUMNS = [
  "backlog",
  "oldestPendingMs",
  "inPerSecond",
  "outPerSecond",
  "failureRate",
  "retryRate",
  "dead",
  "consumers",
] as const;
export const FIGURE_SORTS = ["name", ...FIGURE_COLUMNS] as const;

export interface FigureView {
  filter: string;
  sort: (typeof FIGURE_SORTS)[number];
  descending: boolean;
}

type Named = Omit<Figures, "sparkline"> & { name: string };

/** A group, or with `group` null the sum of a topic. */
export interface SortedRow<Topic extends { groups: Named[] }> {
  topic: Topic;
  group: Topic["groups"][number] | null;
}

const collator = new Intl.Collator("en", { numeric: true });

/** By name, each topic stands above its groups. By a figure, groups of all topics are ranked together. */
export function sortedRows<Topic extends Named & { groups: Named[] }>(
  topics: readonly Topic[],
  { filter, sort, descending }: FigureView,
): SortedRow<Topic>[] {
  const words = filter.toLowerCase().split(/[\s/]+/);
  const matches = (name: string): boolean => words.every((word) => name.toLowerCase().includes(word));
  const sign = descending ? -1 : 1;
  const byName = (a: Named, b: Named): number => (sort === "name" ? sign : 1) * collator.compare(a.name, b.name);
  const rows = topics.toSorted(byName).flatMap((topic): SortedRow<Topic>[] => {
    const groups = topic.groups
      .filter(({ name }) => matches(`${topic.name}/${name}`))
      .sort(byName)
      .map((group) => ({ topic, group }));
    const hasOwnRow = groups.length > 0 ? sort === "name" : matches(topic.name);
    return hasOwnRow ? [{ topic, group: null }, ...groups] : groups;
  });
  if (sort === "name") return rows;
  const figureOf = ({ topic, group }: SortedRow<Topic>): number =>
    sort === "dead" ? (group ?? topic).counts.dead : (group ?? topic)[sort];
  return rows.sort((a, b) => sign * (figureOf(a) - figureOf(b)));
}
