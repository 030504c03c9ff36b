import { LIMITS } from "../../contract/limits.ts";

const GAP = "\n…\n";
const SAMPLE_LENGTH = 2000;

/** A line that begins a wrapped exception, or that names one in a Python trace. */
const EXCEPTION_LINE = /^[ \t|]*(?:Caused by: |\[cause\]: |Suppressed: |[\w.$]{0,200}(?:Error|Exception)\b).{0,300}/gm;

const encoder = new TextEncoder();
const errorSpace = new Uint8Array(LIMITS.errorBytes);

/** Keeps both ends, and from between them the last lines that name an exception: the root cause can be anywhere. */
function shorten(error: string, length: number): string {
  if (error.length <= length) return error;
  const [head, tail] = [Math.floor(length / 2), Math.floor(length / 4)];
  let named = "";
  for (const line of (error.slice(head, -tail).match(EXCEPTION_LINE) ?? []).reverse()) {
    if (named.length + line.length + 2 * GAP.length > tail) break;
    named = line + GAP + named;
  }
  const start = error.slice(0, head);
  return `${start}${GAP}${named}${error.slice(-tail)}`.toWellFormed();
}

/** The error as a delivery's history keeps it. */
export function storedText(error: string): string {
  if (error.length * 3 <= LIMITS.errorBytes) return error.toWellFormed();
  const { read } = encoder.encodeInto(error, errorSpace);
  if (read === error.length || !error.includes("\n")) return error.slice(0, read).toWellFormed();
  const text = shorten(error, read);
  // Its end may take more bytes to a character than its start did.
  return Buffer.byteLength(text) <= LIMITS.errorBytes ? text : shorten(error, Math.floor(LIMITS.errorBytes / 3));
}

/** The error as it stands for its cause in lists. */
export function sampleOf(error: string): string {
  return shorten(error, SAMPLE_LENGTH).toWellFormed();
}
