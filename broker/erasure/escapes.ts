import { JSON_ESCAPE, unescaped } from "../search/content/body-text.ts";

export type Span = [start: number, end: number];

interface Encoding {
  /** Matches one escape. */
  escapes: RegExp;
  decode(sequence: string): string;
}

/** Such as a URL in JSON that is itself in a JSON string. */
const MOST_LAYERS = 3;

const ENCODINGS: Encoding[] = [
  { escapes: JSON_ESCAPE, decode: unescaped },
  {
    // The bytes of one character in UTF-8.
    escapes: /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi,
    decode: (sequence) => Buffer.from(sequence.replaceAll("%", ""), "hex").toString(),
  },
];

/** Also gives the way back from a place in the decoded text to that in the original. */
function decodeLayer(text: string, { escapes, decode }: Encoding): { decoded: string; originOf(at: number): number } {
  const shifts: { from: number; by: number }[] = [];
  let by = 0;
  const decoded = text.replace(escapes, (sequence, ...rest: unknown[]) => {
    const character = decode(sequence);
    by += sequence.length - character.length;
    shifts.push({ from: Number(rest.at(-2)) + sequence.length - by, by });
    return character;
  });
  return { decoded, originOf: (at) => at + (shifts.findLast(({ from }) => from <= at)?.by ?? 0) };
}

/** Where a pattern matches, in the text as it stands or under JSON and percent escapes. Spans may overlap. */
export function findUnderEscapes(text: string, pattern: RegExp, layers = MOST_LAYERS): Span[] {
  const direct = [...text.matchAll(pattern)].map(({ 0: match, index }): Span => [index, index + match.length]);
  if (layers === 0) return direct;
  const escaped = ENCODINGS.flatMap((encoding) => {
    const { decoded, originOf } = decodeLayer(text, encoding);
    if (decoded === text) return [];
    return findUnderEscapes(decoded, pattern, layers - 1).map(([start, end]): Span => [originOf(start), originOf(end)]);
  });
  return [...direct, ...escaped];
}
