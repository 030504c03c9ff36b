import { type inferParserType, parseAsString, useQueryStates } from "nuqs";
import type { Input } from "../data/routes.ts";

/** Every value goes to the API as it stands, so a bad one is refused by name and never widens the list. */
const PARSERS = {
  topic: parseAsString,
  group: parseAsString,
  state: parseAsString,
  deadReason: parseAsString,
  key: parseAsString,
  error: parseAsString,
  errorDigest: parseAsString,
  ignored: parseAsString,
  text: parseAsString,
  field: parseAsString,
  equals: parseAsString,
  only: parseAsString,
  except: parseAsString,
  from: parseAsString,
  to: parseAsString,
  lastAttemptFrom: parseAsString,
  lastAttemptTo: parseAsString,
  version: parseAsString,
  operation: parseAsString,
  outcome: parseAsString,
  archived: parseAsString,
  unrouted: parseAsString,
};

export type FilterName = keyof typeof PARSERS;
export const FILTER_NAMES = Object.keys(PARSERS) as FilterName[];
type FilterChange = Partial<inferParserType<typeof PARSERS>>;
export type Filter = Omit<NonNullable<Input<"listDeliveries">["query"]>, "limit" | "cursor">;

/** The list's filter, kept in the URL. Changing it goes back to the first page. */
export function useFilter(): [Filter, (change: FilterChange) => void] {
  const [values, set] = useQueryStates({ ...PARSERS, cursor: parseAsString }, { history: "push" });
  // A field can equal the empty text.
  const given = FILTER_NAMES.filter(
    (name) => values[name] || (name === "equals" && values.field && values.equals === ""),
  );
  const filter = Object.fromEntries(given.map((name) => [name, values[name]]));
  return [filter, (change) => set({ ...change, cursor: null })];
}

export const NO_FILTER: FilterChange = Object.fromEntries(FILTER_NAMES.map((name) => [name, null]));
