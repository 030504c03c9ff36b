import { ERASED } from "../../contract/erasure.ts";

/** Shorter values, such as 42, 404 or "eu", appear in many texts that have nothing to do with them. */
const LEAST_BYTES = 4;
const LEAST_DIGITS = 5;

const WORD_CHARACTER = "[A-Za-z0-9]";
/** An escape such as `\n` or `%3D` ends in a letter or a digit, and still ends a word. */
const WORD_START = String.raw`(?:(?<!${WORD_CHARACTER})|(?<=\\[nrt]|%[\dA-F]{2}))`;

function withEscapes(text: string, spell: (hex: string) => string): string {
  return text.replace(/[^\0-\x7f]/g, (unit) => `\\u${spell(unit.charCodeAt(0).toString(16).padStart(4, "0"))}`);
}

function asWholeWord(spelling: string): string {
  const start = new RegExp(`^${WORD_CHARACTER}`).test(spelling) ? WORD_START : "";
  const end = new RegExp(`${WORD_CHARACTER}$`).test(spelling) ? `(?!${WORD_CHARACTER})` : "";
  return start + spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + end;
}

/** Finds a value inside texts, as a whole word: "cust-1" is in "order:cust-1", and not in "cust-12". */
export class Mentions {
  /** As it stands, and as JSON and URLs escape it. */
  readonly spellings: string[];
  /** If false, a text counts only when it is the value and nothing else. */
  readonly searchesTexts: boolean;
  private readonly pattern: RegExp;

  constructor(value: string) {
    const inJson = JSON.stringify(value).slice(1, -1);
    const escaped = [withEscapes(inJson, String), withEscapes(inJson, (hex) => hex.toUpperCase())];
    this.spellings = [...new Set([value, inJson, ...escaped, encodeURIComponent(value)])];
    this.searchesTexts = Buffer.byteLength(value) >= (/^\d+$/.test(value) ? LEAST_DIGITS : LEAST_BYTES);
    const anyOf = this.spellings.map(asWholeWord).join("|");
    this.pattern = new RegExp(this.searchesTexts ? anyOf : `^(?:${anyOf})$`, "g");
  }

  isIn(text: string | null | undefined): boolean {
    return text != null && text.search(this.pattern) >= 0;
  }

  mask(text: string): string {
    return text.replace(this.pattern, ERASED);
  }
}
