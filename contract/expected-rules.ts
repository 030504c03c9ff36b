import { isDeepStrictEqual } from "node:util";
import type { Expected } from "./expected.ts";
import { Problem } from "./problem.ts";

export function nameTaken(name: string): Problem {
  return new Problem("conflict", `The name "${name}" is taken. Choose another.`, { reason: "name_taken", name });
}

/** Refuses a PUT that expected nothing under this name and found something, or the other way round. */
export function checkExistence(expected: Expected, name: string, exists: boolean): void {
  if (expected === null && exists) throw nameTaken(name);
  if (expected && !exists) throw new Problem("not_found", `There is no "${name}". It may have been deleted.`);
}

/**
 * Refuses a PUT if a field is not as it expected. Call it while the row is locked. A field that already has the value
 * that `change` gives it is no conflict.
 */
export function checkUnchanged<Change extends { expected?: Expected }>(
  current: object,
  { expected, ...change }: Change,
): void {
  const [now, wanted] = [new Map(Object.entries(current)), new Map(Object.entries(change))];
  const fields = Object.entries(expected ?? {})
    .filter(([field, seen]) => ![seen, wanted.get(field)].some((value) => isDeepStrictEqual(value, now.get(field))))
    .map(([field]) => field);
  if (fields.length === 0) return;
  const detail = `Someone else has changed "${fields.join('", "')}", so nothing was saved. "current" has the values now.`;
  throw new Problem("conflict", detail, { reason: "changed_meanwhile", fields, current });
}
