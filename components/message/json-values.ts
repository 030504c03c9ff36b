import { isJson, TOKEN } from "./indent-json.ts";

/** A piece of a JSON text. One that is a value has its `field`, and the `value` as a search takes it. */
export interface JsonPiece {
  text: string;
  field?: string;
  value?: string;
}

/** Past this many, the rest of a body stays plain text. */
const MOST_VALUES = 1000;

/** Cuts JSON into pieces that join up to the same text. The items of a list share its field. */
export function jsonPieces(source: string): JsonPiece[] {
  if (!isJson(source)) return [{ text: source }];
  const pieces: JsonPiece[] = [];
  // For each open object, its present name, or undefined before one; null for a list.
  const names: (string | null | undefined)[] = [];
  let end = 0;
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token === "{" || token === "[") names.push(token === "[" ? null : undefined);
    else if (token === "}" || token === "]") names.pop();
    else if (token === "," && names.at(-1) !== null) names[names.length - 1] = undefined;
    if (/^[{}[\],:]/.test(token)) continue;
    const value: string = token.startsWith('"') ? JSON.parse(token) : token;
    if (names.length > 0 && names.at(-1) === undefined) {
      names[names.length - 1] = value;
      continue;
    }
    const field = ["data", ...names.filter((name) => name !== null)].join(".");
    pieces.push({ text: source.slice(end, index) }, { text: token, field, value });
    end = index + token.length;
    if (pieces.length >= 2 * MOST_VALUES) break;
  }
  return [...pieces, { text: source.slice(end) }];
}
