import type { TextClues } from "../../../db/insight/find-messages.ts";

/** No JSON writer escapes these characters. Some writer escapes each of the others. */
const NEVER_ESCAPED = /[A-Za-z\d _.,:@-]+/g;
const MOST_RUNS = 4;

export const JSON_ESCAPE = /\\(?:u([\da-fA-F]{4})|(["\\/bfnrt]))/g;
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

export function unescaped(text: string): string {
  return text.replace(JSON_ESCAPE, (_, hex: string | undefined, character: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (CONTROLS[character] ?? character),
  );
}

/** As it stands, as a JSON string spells it, or as JSON within a JSON string does. */
export function containsText(body: string | Buffer, text: string): boolean {
  const source = body.toString();
  if (source.includes(text)) return true;
  const once = unescaped(source);
  return once.includes(text) || unescaped(once).includes(text);
}

export function hasOneSpelling(text: string): boolean {
  return text.replace(NEVER_ESCAPED, "") === "";
}

/** What the database can look for, so that few bodies have to be read and checked. */
export function cluesTo(text: string): TextClues {
  if (hasOneSpelling(text)) return { literal: [text], escaped: null };
  const runs = (text.match(NEVER_ESCAPED) ?? []).sort((a, b) => b.length - a.length).slice(0, MOST_RUNS);
  const foreign = [...(/[^\0-\x7f]/u.exec(text) ?? [])].map((character) => {
    const hex = character.charCodeAt(0).toString(16).padStart(4, "0");
    return [character, `u${hex}`, `u${hex.toUpperCase()}`];
  });
  return { literal: [text], escaped: [...foreign, ...runs.map((run) => [run])] };
}
