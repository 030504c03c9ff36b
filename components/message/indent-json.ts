export const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Deeper levels share one margin, or a body of nothing but brackets would grow with the square of its size. */
const MAX_LEVELS = 32;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Lays JSON out by its tokens, so that no digit, escape or order of keys changes. Null if it is not JSON. */
export function indentJson(source: string): string | null {
  if (!isJson(source)) return null;
  let depth = 0;
  const newLine = (): string => `\n${"  ".repeat(Math.min(depth, MAX_LEVELS))}`;
  const layOut = (token: string): string => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    if (token === ",") return token + newLine();
    return token === ":" ? ": " : token;
  };
  return Array.from(source.matchAll(TOKEN), ([token]) => layOut(token)).join("");
}
