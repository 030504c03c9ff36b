import { LIMITS } from "./limits.ts";
import { Problem } from "./problem.ts";

export function tooDeep(): Problem {
  return new Problem(
    "limit_exceeded",
    `The JSON is nested deeper than the limit of ${LIMITS.jsonDepth} levels. Send such data as a string.`,
  );
}

function checkDepth(value: object, depth: number): void {
  if (depth > LIMITS.jsonDepth) throw tooDeep();
  for (const child of Array.isArray(value) ? value : Object.values(value)) {
    if (typeof child === "object" && child !== null) checkDepth(child, depth + 1);
  }
}

/** An empty body counts as `{}`. */
export function parseJson(source: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    if (source.trim() === "") return {};
    throw new Problem("invalid_json", `The body is not valid JSON: ${(error as Error).message.toWellFormed()}.`);
  }
  if (typeof value === "object" && value !== null) checkDepth(value, 1);
  return value;
}
