import { inspect, types } from "node:util";

/** The broker keeps 16 KiB of a text, but reads all of it to find the root cause. These bound the request. */
const MOST_CHARACTERS = 256 * 1024;
const MESSAGE_CHARACTERS = 32 * 1024;
const MOST_ERRORS = 1000;
const MOST_REASONS = 10;

/** `instanceof` alone misses errors from another realm, which is what Node.js throws under Jest. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

/** What an AggregateError holds. */
function reasonsOf(error: Error): unknown[] {
  const { errors } = error as Partial<AggregateError>;
  return Array.isArray(errors) ? errors.slice(0, MOST_ERRORS) : [];
}

/** A refused connection to a name with several addresses has no message of its own, so it takes those of its reasons. */
export function messageOf(error: Error): string {
  if (error.message) return String(error.message);
  const messages = reasonsOf(error).map((reason) => (isError(reason) ? reason.message : describe(reason)));
  return [...new Set(messages)].slice(0, MOST_REASONS).join("; ");
}

/**
 * The error and all that led to it, each with its stack. Other properties are left out, because HTTP clients attach
 * whole requests to their errors, tokens included.
 */
export function errorText(thrown: unknown): string {
  try {
    const texts = new Set([...withCauses(thrown, new Set())].map(describe));
    return withoutMiddle([...texts].join("\nCaused by: "), MOST_CHARACTERS).toWellFormed();
  } catch {
    return "The handler threw a value that cannot be read.";
  }
}

function withCauses(thrown: unknown, found: Set<unknown>): Set<unknown> {
  if (found.has(thrown) || found.size >= MOST_ERRORS) return found;
  found.add(thrown);
  if (!isError(thrown)) return found;
  // A failed disposal (`using`) throws a SuppressedError, which holds both its own error and the one before.
  const { error, suppressed } = (thrown.name === "SuppressedError" ? thrown : {}) as Record<string, unknown>;
  for (const cause of [...reasonsOf(thrown).slice(0, MOST_REASONS), error, suppressed, thrown.cause]) {
    if (cause != null) withCauses(cause, found);
  }
  return found;
}

function describe(thrown: unknown): string {
  if (typeof thrown === "string") return thrown;
  if (!isError(thrown)) return inspect(thrown, { depth: 1, breakLength: Number.POSITIVE_INFINITY });
  // A stack is written when the error is made, and misses a name or message that was set afterwards.
  const frames = /\n {4}at [\s\S]*/.exec(thrown.stack ?? "")?.[0] ?? "";
  return `${thrown.name}: ${withoutMiddle(messageOf(thrown), MESSAGE_CHARACTERS)}${frames}`;
}

function withoutMiddle(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most / 2)}\n…\n${text.slice(-most / 2)}`;
}
