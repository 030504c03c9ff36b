import { DELAY_LEVELS_MS, LIMITS } from "../../contract/limits.ts";
import type { Message, NewMessage } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import type { DeadReason, State } from "../../contract/states.ts";
import { isoTime } from "../../contract/values.ts";

/** A message that the in-memory broker has stored. */
export interface MemoryMessage {
  /** As the API returns it. */
  fields: Message;
  /** When it is first due. */
  dueAt: number;
  /** It was cancelled before its topic had a group. */
  withdrawn?: boolean;
}

export interface MemoryDelivery {
  message: MemoryMessage;
  state: "waiting" | "processing" | "succeeded" | "dead" | "cancelled";
  dueAt: number;
  expiresAt: number;
  leasedAt: number;
  attempts: number;
  /** Those that count against its retries. */
  failures: number;
  deadReason?: DeadReason;
  error?: string;
  cause?: string;
  result?: unknown;
  progress?: unknown;
}

/** The state as the API names it. */
export function stateOf({ state, dueAt, attempts }: MemoryDelivery, now: number): State {
  if (state !== "waiting") return state;
  if (dueAt <= now) return "pending";
  return attempts > 0 ? "retrying" : "scheduled";
}

/** The checks that the broker makes after those of the schema. */
export function checkLimits({ data, dataBase64, deliverAt }: NewMessage, maxBodyBytes: number, now: number): void {
  const size = dataBase64 == null ? Buffer.byteLength(String(data)) : Buffer.byteLength(dataBase64, "base64");
  if (size > maxBodyBytes) {
    throw new Problem("too_large", `"data" has ${size} bytes, over the body limit of ${maxBodyBytes}.`);
  }
  checkDeliverAt(deliverAt, now);
}

export function checkDeliverAt(deliverAt: number | null | undefined, now: number): void {
  if ((deliverAt ?? 0) > now + LIMITS.delayMs) {
    throw new Problem("limit_exceeded", '"deliverAt" is past the limit of 3,650 days from now.');
  }
}

export function dueAtOf(
  { delayMs, deliverAt, delayLevel }: Pick<NewMessage, "delayMs" | "deliverAt" | "delayLevel">,
  now: number,
): number {
  return Math.max(deliverAt ?? now + (delayMs ?? DELAY_LEVELS_MS[(delayLevel ?? 0) - 1] ?? 0), now);
}

export function toMemoryMessage(message: NewMessage, id: string, topic: string, now: number): MemoryMessage {
  const { delayMs: _, delayLevel: __, orderKey, dedupKey, fairKey, priority, ...rest } = message;
  const dueAt = dueAtOf(message, now);
  const all = {
    id,
    topic,
    publishedAt: isoTime(now),
    ...rest,
    orderKey: orderKey || null,
    dedupKey: dedupKey || null,
    fairKey: fairKey || null,
    priority: priority || null,
    deliverAt: dueAt > now ? isoTime(dueAt) : null,
  };
  return { fields: Object.fromEntries(Object.entries(all).filter(([, value]) => value != null)) as Message, dueAt };
}
