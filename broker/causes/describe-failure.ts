import { LIMITS } from "../../contract/limits.ts";
import type { Cause } from "../../domain/cause.ts";
import { fingerprint } from "./fingerprint.ts";

const encoder = new TextEncoder();
const errorSpace = new Uint8Array(LIMITS.errorBytes);

function cutError(error: string): string {
  return error.slice(0, encoder.encodeInto(error, errorSpace).read).toWellFormed();
}

const SAMPLE_START = 1500;
const SAMPLE_END = 500;

/** Keeps both ends, since Python and Java put the cause last. */
function sampleOf(error: string): string {
  if (error.length <= SAMPLE_START + SAMPLE_END) return error;
  return `${error.slice(0, SAMPLE_START)}\n…\n${error.slice(-SAMPLE_END)}`.toWellFormed();
}

export function describeFailure(error: string, named: string | null): Cause {
  const text = cutError(error);
  return { fingerprint: fingerprint(named ?? text), text, sample: sampleOf(text) };
}
