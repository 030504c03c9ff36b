import { LIMITS } from "../../contract/limits.ts";
import { wholeNumber } from "../ground/error.ts";
import type { NewMessage } from "../ground/interfaces.ts";

// Not `instanceof`: an application may load both the ESM and the CommonJS build.
const BRAND = Symbol.for("glassmq.verdict");

export type Decision =
  | { kind: "dead"; cause?: string }
  | { kind: "retry"; cause?: string; delayMs?: number }
  | { kind: "release"; delayMs?: number }
  | { kind: "forward"; topic: string; changes: Partial<NewMessage> }
  | { kind: "duplicate" };

export interface FailureOptions {
  /** Failures that name the same cause are grouped together, whatever their errors say. It is cut to 255 bytes. */
  cause?: string;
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

/** No retry can help: the delivery becomes a dead letter now. `reason` is a text or an error. */
export function dead(reason: unknown, options: FailureOptions = {}): Verdict {
  return new Verdict({ kind: "dead", cause: fittingCause(options.cause) }, reason);
}

/** A failed attempt, as if `reason` had been thrown. */
export function retry(reason: unknown, options: FailureOptions = {}): Verdict {
  return new Verdict({ kind: "retry", cause: fittingCause(options.cause) }, reason);
}

/** A failed attempt, whose retry comes after `delayMs` in place of the group's backoff. */
export function retryIn(
  delayMs: number,
  reason: unknown = "The handler asked for a retry.",
  options: FailureOptions = {},
): Verdict {
  return new Verdict(
    { kind: "retry", cause: fittingCause(options.cause), delayMs: wholeMs("delayMs", delayMs) },
    reason,
  );
}

/** Hands the delivery back, and uses up no attempt. It keeps its place in the queue, or waits for `delayMs`. */
export function release(delayMs = 0): Verdict {
  return new Verdict({ kind: "release", delayMs: wholeMs("delayMs", delayMs) }, "Released.");
}

/** Publishes a copy to another topic, with `changes` applied, and then succeeds. */
export function forward(topic: string, changes: Partial<NewMessage> = {}): Verdict {
  return new Verdict({ kind: "forward", topic, changes }, `Forwarded to ${topic}.`);
}

/** Succeeds, but is logged and counted as a repeat of work that was already done. */
export function duplicate(): Verdict {
  return new Verdict({ kind: "duplicate" }, "Already handled.");
}
