import { InvalidArgumentError } from "commander";
import { notice } from "./output.ts";
import { readDuration, readTime } from "./time.ts";

export function positiveNumber(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text.trim()) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number above 0, such as 50 or 0.5.");
}

export function positiveInteger(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function durationMs(text: string): number {
  const ms = readDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("It must be a duration with units, as in 30s, 1h30m or 2 days.");
  return ms;
}

/** Returns ISO 8601. A time without a zone is in this computer's, and a notice says so. */
export function time(text: string): string {
  const read = readTime(text);
  if ("fault" in read) throw new InvalidArgumentError(`It ${read.fault}.`);
  if (read.assumed) notice(read.assumed);
  return read.iso;
}

/** A time, or a duration that means that long ago. */
export function pastTime(text: string): string {
  const ms = readDuration(text.trim().replace(/^-|\s+ago$/i, ""));
  return ms === undefined ? time(text) : new Date(Date.now() - ms).toISOString();
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
