import type { Filter } from "./groups.ts";

/** As in AMQP, the empty key has no words, so `#` matches it and `*` does not. */
export function wordsOf(key: string): string[] {
  return key === "" ? [] : key.split(".");
}

/** Only the latest `#` ever needs to take more words, so this never costs more than pattern × key steps. */
function matchesWords(pattern: readonly string[], key: readonly string[]): boolean {
  let inPattern = 0;
  let afterHash = -1;
  let resumeAt = 0;
  for (let inKey = 0; inKey < key.length; ) {
    const word = pattern[inPattern];
    if (word === "#") {
      afterHash = ++inPattern;
      resumeAt = inKey;
    } else if (word === "*" || word === key[inKey]) {
      inPattern++;
      inKey++;
    } else if (afterHash >= 0) {
      inPattern = afterHash;
      inKey = ++resumeAt;
    } else return false;
  }
  while (pattern[inPattern] === "#") inPattern++;
  return inPattern === pattern.length;
}

interface Patterns {
  split: string[][];
  /** A batch often repeats its routing key. */
  last?: { routingKey: string; matched: boolean };
}

const compiled = new WeakMap<readonly string[], Patterns>();

function matchesAny(routingKeys: readonly string[], routingKey: string): boolean {
  const patterns = compiled.get(routingKeys) ?? { split: routingKeys.map(wordsOf) };
  if (patterns.last?.routingKey !== routingKey) {
    const words = wordsOf(routingKey);
    patterns.last = { routingKey, matched: patterns.split.some((pattern) => matchesWords(pattern, words)) };
    compiled.set(routingKeys, patterns);
  }
  return patterns.last.matched;
}

/** Which part of the filter the message fails; null if it matches. */
export function missedBy(
  filter: Filter | null,
  routingKey = "",
  headers: Record<string, string> = {},
): "routingKey" | "headers" | null {
  if (filter?.routingKeys && !matchesAny(filter.routingKeys, routingKey)) return "routingKey";
  if (!filter?.headers) return null;
  const wanted = Object.entries(filter.headers.values);
  const has = ([name, value]: [string, string]): boolean => headers[name] === value;
  return (filter.headers.match === "any" ? wanted.some(has) : wanted.every(has)) ? null : "headers";
}
