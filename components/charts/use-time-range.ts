import { parseAsBoolean, parseAsInteger, parseAsStringLiteral, useQueryStates } from "nuqs";
import { RANGE_NAMES, RANGES_MS, type RangeName } from "./ranges.ts";

/** In epoch milliseconds, `to` excluded. */
export interface Span {
  from: number;
  to: number;
}

export interface TimeRange {
  range: RangeName;
  /** What was selected on a chart. */
  span: Span | null;
  zoomed: boolean;
  /** Where the charts stand still, so that a link shows the same ones later. Null while they follow the present. */
  end: number | null;
  /** What the charts show, as the API takes it. */
  shown: Span | { lastMs: number };
  setRange(range: RangeName): void;
  /** `charted` is what the charts show at that moment. */
  select(span: Span | null, charted?: { to: string }): void;
  zoom(): void;
}

const PARSERS = {
  range: parseAsStringLiteral(RANGE_NAMES).withDefault("15m"),
  from: parseAsInteger,
  to: parseAsInteger,
  end: parseAsInteger,
  zoom: parseAsBoolean.withDefault(false),
};

const isTime = (value: number | null): value is number => value !== null && value > 1e12 && value < 1e14;

/** The one time range of a page's charts, kept in the URL. */
export function useTimeRange(): TimeRange {
  const [{ range, from, to, zoom, end: given }, set] = useQueryStates(PARSERS, { history: "push" });
  const span = isTime(from) && isTime(to) && from < to ? { from, to } : null;
  const zoomed = zoom && span !== null;
  const end = isTime(given) ? given : span && span.to + RANGES_MS[range] / 4;
  const unselected = { from: null, to: null, zoom: null, end: null };
  return {
    range,
    span,
    zoomed,
    end,
    shown: zoomed ? span : end === null ? { lastMs: RANGES_MS[range] } : { from: end - RANGES_MS[range], to: end },
    setRange: (next) => set({ range: next, ...unselected }),
    select: (next, charted) =>
      set(next ? { ...next, end: end ?? (charted ? Date.parse(charted.to) : null) } : unselected),
    zoom: () => set({ zoom: true }),
  };
}
