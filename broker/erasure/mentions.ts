import { ERASED } from "../../contract/erasure.ts";
import { findUnderEscapes } from "./escapes.ts";

/** Shorter values, such as 42, 404 or "eu", appear in many texts that have nothing to do with them. */
const LEAST_BYTES = 4;
const LEAST_DIGITS = 5;

const WORD_CHARACTER = "[A-Za-z0-9]";
/** An escape such as `\n` or `%3D` ends in a letter or a digit, and still ends a word. */
const WORD_START = String.raw`(?:(?<!${WORD_CHARACTER})|(?<=\\[nrt]|%[\dA-Fa-f]{2}))`;

function asWholeWord(value: string): string {
  const start = new RegExp(`^${WORD_CHARACTER}`).test(value) ? WORD_START : "";
  const end = new RegExp(`${WORD_CHARACTER}$`).test(value) ? `(?!${WORD_CHARACTER})` : "";
  // A URL's query may write a space as a plus.
  return start + value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "[ +]") + end;
}

/** Finds a value inside texts, as a whole word: "cust-1" is in "order:cust-1", and not in "cust-12". */
export class Mentions {
  /** A text that mentions the value holds one of these. */
  readonly clues: string[];
  /** If false, a text counts only when it is the value and nothing else. */
  readonly searchesTexts: boolean;
  private readonly pattern: RegExp;

  constructor(value: string) {
    this.clues = [value, "\\", "%", ...(value.includes(" ") ? ["+"] : [])];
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
