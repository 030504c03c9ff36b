import { z } from "zod";
import { Problem } from "./problem.ts";

type Place = "path" | "query" | "body";

const NOTHING = z.strictObject({});
const NOUNS: Record<Place, string> = { path: "path parameter", query: "query parameter", body: "field" };

function fieldName(path: readonly PropertyKey[]): string {
  return path
    .map((step, index) => (typeof step === "number" ? `[${step}]` : `${index > 0 ? "." : ""}${String(step)}`))
    .join("");
}

function describe(issue: z.core.$ZodIssue, place: Place, above: readonly PropertyKey[] = []): string {
  const path = [...above, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const names = issue.keys.slice(0, 5).map((key) => `"${fieldName([...path, key.slice(0, 64)])}"`);
    return `Unknown ${NOUNS[place]} ${names.join(", ")}. Check the spelling, or remove it.`;
  }
  if (issue.code === "invalid_union") {
    // The branch that got past the value's type is the one that the caller meant.
    const meant = issue.errors.find(
      ([first]) => first && (first.code !== "invalid_type" || first.path.length > 0),
    )?.[0];
    if (meant && issue.message === "Invalid input") return describe(meant, place, path);
  }
  const subject = path.length > 0 ? `"${fieldName(path)}"` : `The ${place}`;
  if (issue.code === "invalid_type" && issue.input === undefined) return `${subject} is required.`;
  if (issue.code === "invalid_value") return `${subject} must be one of: ${issue.values.join(", ")}.`;
  return /^[A-Z]/.test(issue.message) ? `${subject}: ${issue.message}.` : `${subject} ${issue.message}.`;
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
  throw new Problem("invalid_request", issue ? describe(issue, place, above) : `The ${place} is not valid.`);
}
