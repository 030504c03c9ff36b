import { ERASED } from "../../contract/erasure.ts";
import { findUnderEscapes } from "./escapes.ts";

/** Shorter values, such as 42, 404 or "eu", appear in many texts that have nothing to do with them. */
const LEAST_BYTES = 4;
const LEAST_DIGITS = 5;

const WORD_CHARACTER = "[A-Za-z0-9]";
/** An escape such as `\n`, `%3D` or a colour code ends in a letter or a digit, and still ends a word. */
const WORD_START = String.raw`(?:(?<!${WORD_CHARACTER})|(?<=\\[nrt]|%[\dA-Fa-f]{2}|\x1b\[m|\[\d[\d;]{0,20}m))`;

/** How a URL's query, an SQL error or an HTML page may write a character. */
const SPELLINGS: Record<string, string> = {
  " ": "[ +]",
  "'": String.raw`(?:''|\\?'|&#0?39;|&#x27;|&apos;)`,
  "&": "&(?:amp;)?",
};

function asWholeWord(value: string): string {
  const start = new RegExp(`^${WORD_CHARACTER}`).test(value) ? WORD_START : "";
  const end = new RegExp(`${WORD_CHARACTER}$`).test(value) ? `(?!${WORD_CHARACTER})` : "";
  const literal = value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return start + literal.replace(/[ '&]/g, (character) => SPELLINGS[character] ?? character) + end;
}

/** Finds a value inside texts, as a whole word: "cust-1" is in "order:cust-1", and not in "cust-12". */
export class Mentions {
  /** A text that mentions the value holds one of these. */
  readonly clues: string[];
  /** If false, a text counts only when it is the value and nothing else. */
  readonly searchesTexts: boolean;
  private readonly pattern: RegExp;

  constructor(value: string) {
    this.clues = [value, "\\", "%", ...(value.includes(" ") ? ["+"] : []), ...(/['&]/.test(value) ? ["'", "&"] : [])];
    this.searchesTexts = Buffer.byteLength(value) >= (/^\d+$/.test(value) ? LEAST_DIGITS : LEAST_BYTES);
    this.pattern = new RegExp(this.searchesTexts ? asWholeWord(value) : `^${asWholeWord(value)}$`, "g");
  }

  isIn(text: string | null | undefined): boolean {
    return text != null && findUnderEscapes(text, this.pattern).length > 0;
  }

  mask(text: string): string {
    let masked = "";
    let reached = 0;
    for (const [start, end] of findUnderEscapes(text, this.pattern).sort(([a], [b]) => a - b)) {
      if (start >= reached) masked += text.slice(reached, start) + ERASED;
      reached = Math.max(reached, end);
    }
    return masked + text.slice(reached);
  }
}
