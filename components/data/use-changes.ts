import { useState } from "react";
import { ApiError } from "./api-error.ts";

export type Values = Record<string, unknown>;

/** The fields whose values differ. */
export function changesFrom<Given extends object>(before: object, after: Given): Partial<Given> {
  const differs = ([field, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify((before as Values)[field]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Given>;
}

export function pick(values: object, fields: readonly string[]): Values {
  return Object.fromEntries(fields.map((field) => [field, (values as Values)[field]]));
}

/** If a save was refused because someone else had changed some fields, what those are now. */
export function changedMeanwhile(error: Error | null): Values {
  if (!(error instanceof ApiError) || error.problem.reason !== "changed_meanwhile") return {};
  return pick(error.problem.current as object, error.problem.fields as string[]);
}

/**
 * For a dialog that edits `saved`. It turns the form's values into a body with only what the user changed, and what
 * they saw there before. A refusal shows them the newer values, so the next save may replace those.
 */
export function useChanges(
  saved: object | undefined,
  error: Error | null,
): <Given extends object>(values: Given, alsoExpected?: string[]) => Partial<Given> & { expected: Values } {
  const [seenBefore, setSeen] = useState(saved);
  return (values, alsoExpected = []) => {
    const seen = { ...seenBefore, ...changedMeanwhile(error) };
    setSeen(seen);
    const changes = changesFrom(seen, values);
    return { ...changes, expected: pick(seen, [...Object.keys(changes), ...alsoExpected]) };
  };
}
