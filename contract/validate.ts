import { z } from "zod";
import { Problem } from "./problem.ts";
import type { ProblemExtensions } from "./refusals.ts";

type Place = "path" | "query" | "body";

const NOTHING = z.strictObject({});
const NOUNS: Record<Place, string> = { path: "path parameter", query: "query parameter", body: "field" };

function fieldName(path: readonly PropertyKey[]): string {
  return path
    .map((step, index) => (typeof step === "number" ? `[${step}]` : `${index > 0 ? "." : ""}${String(step)}`))
    .join("");
}

/** The rule that was broken, for a caller that words it itself. */
function ruleOf(issue: z.core.$ZodIssue): ProblemExtensions {
  if (issue.code === "custom") return { ...issue.params };
  if (issue.code === "invalid_type" && issue.input === undefined) return { rule: "required" };
  if (issue.code === "invalid_value") return { rule: "choice" };
  if (issue.code === "too_big" && issue.origin === "number") return { rule: "at_most", max: Number(issue.maximum) };
  if (issue.code !== "too_small" || !issue.inclusive) return {};
  const min = Number(issue.minimum);
  return {
    rule: issue.origin === "string" ? "min_length" : issue.origin === "array" ? "min_entries" : "at_least",
    min,
  };
}

function describe(issue: z.core.$ZodIssue, subject: string): string {
  if (issue.code === "invalid_type" && issue.input === undefined) return `${subject} is required.`;
  if (issue.code === "invalid_value") return `${subject} must be one of: ${issue.values.join(", ")}.`;
  return /^[A-Z]/.test(issue.message) ? `${subject}: ${issue.message}.` : `${subject} ${issue.message}.`;
}

function toProblem(issue: z.core.$ZodIssue, place: Place, above: readonly PropertyKey[]): Problem {
  const path = [...above, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const names = issue.keys.slice(0, 5).map((key) => `"${fieldName([...path, key.slice(0, 64)])}"`);
    return new Problem(
      "invalid_request",
      `Unknown ${NOUNS[place]} ${names.join(", ")}. Check the spelling, or remove it.`,
    );
  }
  if (issue.code === "invalid_union") {
    // The branch that got past the value's type is the one that the caller meant.
    const meant = issue.errors.find(
      ([first]) => first && (first.code !== "invalid_type" || first.path.length > 0),
    )?.[0];
    if (meant && issue.message === "Invalid input") return toProblem(meant, place, path);
  }
  if (path.length === 0) return new Problem("invalid_request", describe(issue, `The ${place}`));
  const field = fieldName(path);
  return new Problem("invalid_request", describe(issue, `"${field}"`), { field, ...ruleOf(issue) });
}

/** Parses input, or throws a 400 that names the first field at fault. Without a schema, only `{}` passes. */
export function validate<Schema extends z.ZodType>(
  schema: Schema | undefined,
  value: unknown,
  place: Place,
  /** Where in the request the value stands. */
  above: readonly PropertyKey[] = [],
): z.output<Schema> {
  const checked = schema ?? NOTHING;
  const result = checked.safeParse(value);
  if (result.success) return result.data as z.output<Schema>;
  const { issues } = checked.safeParse(value, { reportInput: true }).error ?? result.error;
  // A misspelt field also leaves the intended one missing; the misspelling is the cause.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  throw issue ? toProblem(issue, place, above) : new Problem("invalid_request", `The ${place} is not valid.`);
}
