import { LIMITS, SECOND_MS } from "../../contract/limits.ts";
import { wholeNumber } from "../ground/error.ts";
import type { NewMessage } from "../ground/interfaces.ts";
import { firstLine } from "../ground/log.ts";
import { outputJson } from "./output-json.ts";

// Not `instanceof`: an application may load both the ESM and the CommonJS build.
const BRAND = Symbol.for("glassmq.verdict");

export type Decision =
  | { kind: "success"; result: unknown }
  | ({ kind: "dead" } & FailureOptions)
  | ({ kind: "retry"; delayMs?: number } & FailureOptions)
  | { kind: "release"; delayMs?: number; pauseMs?: number }
  | { kind: "forward"; topic: string; changes: Partial<NewMessage> }
  | { kind: "duplicate" };

export interface FailureOptions {
  /** Failures that name the same cause are grouped together, whatever their errors say. It is cut to 255 bytes. */
  cause?: string;
  /** Also pauses the whole group for this long. */
  pauseMs?: number;
}

/** What a handler decides about its delivery. It is an Error, so that it can be thrown as well as returned. */
export class Verdict extends Error {
  override readonly name = "Verdict";
  readonly decision: Decision;

  constructor(decision: Decision, reason: unknown) {
    super(String(reason), typeof reason === "string" ? undefined : { cause: reason });
    this.decision = decision;
    Object.defineProperty(this, BRAND, { value: true });
  }
}

export function isVerdict(value: unknown): value is Verdict {
  return typeof value === "object" && value !== null && BRAND in value;
}

function wholeMs(name: string, ms: number): number {
  return wholeNumber(name, Math.ceil(ms), 0, LIMITS.delayMs);
}

export function fittingCause(cause: string | null | undefined): string | undefined {
  if (cause == null) return undefined;
  const text = String(cause).toWellFormed();
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(LIMITS.keyBytes)).read);
}

/** The value often comes from a `Retry-After` header, so one that is past or too far away is brought into range. */
function pauseOf(ms: number): number {
  return wholeMs("pauseMs", Math.min(Math.max(ms, 0), LIMITS.pauseMs));
}

function failureFields({ cause, pauseMs }: FailureOptions): FailureOptions {
  return { cause: fittingCause(cause), pauseMs: pauseMs === undefined ? undefined : pauseOf(pauseMs) };
}

/**
 * Succeeds with a result, which is any JSON of up to 64 KiB. One that cannot be stored makes the delivery a dead letter,
 * because a retry would only repeat the work.
 */
export function succeed(result: unknown): Verdict {
  try {
    return new Verdict({ kind: "success", result: JSON.parse(outputJson(result)) }, "Succeeded.");
  } catch (error) {
    return dead(`The handler finished, but its result cannot be stored. ${firstLine(error)}`);
  }
}

/** No retry can help: the delivery becomes a dead letter now. `reason` is a text or an error. */
export function dead(reason: unknown, options: FailureOptions = {}): Verdict {
  return new Verdict({ kind: "dead", ...failureFields(options) }, reason);
}

/** A failed attempt, as if `reason` had been thrown. */
export function retry(reason: unknown, options: FailureOptions = {}): Verdict {
  return new Verdict({ kind: "retry", ...failureFields(options) }, reason);
}

/** A failed attempt, whose retry comes after `delayMs` in place of the group's backoff. */
export function retryIn(
  delayMs: number,
  reason: unknown = "The handler asked for a retry.",
  options: FailureOptions = {},
): Verdict {
  return new Verdict({ kind: "retry", ...failureFields(options), delayMs: wholeMs("delayMs", delayMs) }, reason);
}

/** Hands the delivery back, and uses up no attempt. It keeps its place in the queue, or waits for `delayMs`. */
export function release(delayMs = 0): Verdict {
  return new Verdict({ kind: "release", delayMs: wholeMs("delayMs", delayMs) }, "Released.");
}

/** "Not now": hands the delivery back with no attempt used, and pauses its whole group for `ms`, from a second to a day. */
export function pauseGroup(ms: number): Verdict {
  return new Verdict({ kind: "release", pauseMs: pauseOf(Math.max(ms, SECOND_MS)) }, "Paused the group.");
}

/** Publishes a copy to another topic, with `changes` applied, and then succeeds. */
export function forward(topic: string, changes: Partial<NewMessage> = {}): Verdict {
  return new Verdict({ kind: "forward", topic, changes }, `Forwarded to ${topic}.`);
}

/** Succeeds, but is logged and counted as a repeat of work that was already done. */
export function duplicate(): Verdict {
  return new Verdict({ kind: "duplicate" }, "Already handled.");
}
