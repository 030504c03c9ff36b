import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { shapeOf } from "../error-text/error-codes.ts";
import { maskValues } from "../error-text/mask-values.ts";
import { parseError } from "../error-text/parse-error.ts";

/** Of a longer text, only both ends are compared. This bounds the work, whatever a consumer sends. */
const MOST_LINES = 100;
const MOST_CHARACTERS = 24_000;
const LINE_END_LENGTH = 400;

const byShape = new LRUCache<string, string>({
  max: 5000,
  maxSize: 2_000_000,
  sizeCalculation: (_, shape) => shape.length + 1,
});

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** Half from each end, within both limits. */
function bounded(lines: string[]): string[] {
  if (lines.length <= MOST_LINES && lines.reduce((sum, line) => sum + line.length, 0) <= MOST_CHARACTERS) return lines;
  return [lines, lines.toReversed()].flatMap((ordered) => {
    let room = MOST_CHARACTERS / 2;
    return ordered.slice(0, MOST_LINES / 2).filter((line) => {
      room -= line.length;
      return room >= 0;
    });
  });
}

/** A line is cut after it is masked, so that the length of an id does not move the cut. */
function statementsOf(line: string): string[] {
  const masked = maskValues(line);
  const cut =
    masked.length > 2 * LINE_END_LENGTH ? masked.slice(0, LINE_END_LENGTH) + masked.slice(-LINE_END_LENGTH) : masked;
  return cut.split(/; |(?<=^[\w.$]*(?:Error|Exception)): /);
}

/** Neither the order nor the number of an aggregate's errors counts. */
function fingerprintOfShape(shape: string): string {
  const statements = [...new Set([...new Set(shape.split("\n"))].flatMap(statementsOf))];
  const quoted = new Set(
    statements.flatMap((one) => [...one.matchAll(/: /g)].map(({ index }) => one.slice(index + 2))),
  );
  const distinct = statements.filter((statement) => !quoted.has(statement));
  return digest(`text\n${distinct.sort().join("\n")}`);
}

/** 16 hexadecimal digits that errors with one cause share. */
export function fingerprint(error: string): string {
  const lines: string[] = [];
  for (const { message, site } of parseError(error)) {
    for (const line of message) lines.push(site ? `${line} at ${site}` : line);
  }
  const shape = shapeOf(bounded(lines).join("\n"));
  let known = byShape.get(shape);
  if (known === undefined) {
    known = fingerprintOfShape(shape);
    // A part of a string keeps the whole in memory, and a copy does not.
    byShape.set(structuredClone(shape), known);
  }
  return known;
}

/** The shapes hold parts of error texts, so an erasure empties the cache. */
export function forgetShapes(): void {
  byShape.clear();
}

/** Of a cause that the consumer named. Every character of the name counts. */
export function fingerprintOfName(name: string): string {
  return digest(`name\n${name}`);
}
