import type { Wording } from "./sender.ts";

const ZERO_WIDTH_SPACE = "\u200b";

export function plainText(wordings: Wording[]): string {
  return wordings.map(({ title, lines, link }) => [title, ...lines, link].join("\n")).join("\n\n");
}

/** Chat services find `@all`, `<@user>` and `<at …>` even in plain text, and have no escape. This looks the same. */
export function withoutMentions(text: string): string {
  return text.replace(/[<@]/g, `$&${ZERO_WIDTH_SPACE}`);
}

export function chatText(wordings: Wording[]): string {
  return withoutMentions(plainText(wordings));
}

/** At most `maxBytes` of UTF-8, cut between characters. */
function cutToBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes - Buffer.byteLength("…")));
  return `${text.slice(0, read)}…`;
}

/** Users' text as part of a line: it cannot start a line of its own, or turn the writing direction. */
export function inline(text: string, maxBytes: number): string {
  return cutToBytes(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim(), maxBytes);
}
