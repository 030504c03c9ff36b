import { type JSONPath, visit } from "jsonc-parser";

const INTEGER = /^-?\d+$/;

/** What must stand for a number of the export, if parsing would change it. */
function exactFormOf(value: number, source: string, [section, , field]: JSONPath): unknown {
  const isRounded = INTEGER.test(source) && !Number.isSafeInteger(value);
  // A policy's numbers are limits, and one this large is never reached.
  if (section === "policies" && field === "definition" && isRounded) return Math.sign(value) * Number.MAX_SAFE_INTEGER;
  if (field !== "arguments") return undefined;
  if (isRounded) return { "@long": source };
  // A binding for the header 1.0 does not match 1.
  const losesPoint = section === "bindings" && !INTEGER.test(source) && Number.isInteger(value);
  return losesPoint ? { "@double": String(value) } : undefined;
}

/** Rewrites the numbers of an export that `JSON.parse` would round, or turn into integers. The text must be JSON. */
export function withExactNumbers(text: string): string {
  const parts: string[] = [];
  let copied = 0;
  visit(text, {
    onLiteralValue(value: unknown, offset, length, _line, _column, path): void {
      if (typeof value !== "number") return;
      const exact = exactFormOf(value, text.slice(offset, offset + length), path());
      if (exact === undefined) return;
      parts.push(text.slice(copied, offset), JSON.stringify(exact));
      copied = offset + length;
    },
  });
  return parts.join("") + text.slice(copied);
}
