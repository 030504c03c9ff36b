import { routeUrl } from "../../contract/route.ts";
import { isFinished, type State } from "../../contract/states.ts";
import type { Call } from "../ground/call.ts";
import { GlassMQError } from "../ground/error.ts";
import { firstLine } from "../ground/log.ts";
import { pause } from "../ground/outage.ts";

export interface WaitOptions {
  /** Default 30 s. The message is still handled after that. */
  timeoutMs?: number;
  /** Waits for this group alone. By default it waits for all that the message reached. */
  group?: string;
  signal?: AbortSignal;
  /** Called when a handler has reported new progress, at most about twice a second. */
  onProgress?: (progress: unknown, group: string) => void;
}

export interface Finished<Result = unknown> {
  id: string;
  /** What the handler gave to `succeed`. With several groups, the first result. */
  result: Result;
  /** By group. */
  results: Record<string, unknown>;
}

export interface DeliveryState {
  group: string;
  state: State;
  deadReason?: string | null;
  history?: { error?: string | null }[];
  result?: unknown;
  progress?: unknown;
}

/** The broker answers early only when all deliveries have finished, so anything else is seen by asking again. */
const POLL_MS = 500;
const LONGEST_WAIT_MS = 20_000;

export function allFinished(deliveries: DeliveryState[]): boolean {
  return deliveries.length > 0 && deliveries.every(({ state }) => isFinished(state));
}

function hasFailed({ state }: DeliveryState): boolean {
  return state === "dead" || state === "cancelled";
}

function finished<Result>(id: string, deliveries: DeliveryState[]): Finished<Result> {
  const failed = deliveries.find(hasFailed);
  if (failed) {
    const error = failed.history?.findLast((event) => event.error)?.error;
    const why = failed.state === "dead" ? ` (${failed.deadReason})${error ? `: ${firstLine(error)}` : "."}` : ".";
    const text = `Message ${id} is ${failed.state} in the group "${failed.group}"${why}`;
    throw new GlassMQError(failed.state, text, { messageId: id });
  }
  const results = deliveries.map(({ group, result }) => [group, result ?? undefined] as const);
  const result = results.find(([, value]) => value !== undefined)?.[1] as Result;
  return { id, result, results: Object.fromEntries(results) };
}

/** Resolves when the message's deliveries have succeeded. `send` and the wait end when `signal` aborts. */
export async function awaitResult<Result>(
  send: (call: Call) => Promise<{ deliveries: DeliveryState[] }>,
  id: string,
  { group, onProgress, signal }: WaitOptions,
  deadline: number,
): Promise<Finished<Result>> {
  const reported = new Map<string, string>();
  for (let hasOneDelivery = false; ; ) {
    const askedAt = performance.now();
    const longestMs = hasOneDelivery && group === undefined && !onProgress ? LONGEST_WAIT_MS : POLL_MS;
    const waitMs = Math.ceil(Math.min(Math.max(deadline - askedAt, 0), longestMs));
    const path = routeUrl("/messages/{id}", { id }, { waitMs, maxBodyBytes: 0 });
    const message = await send({ method: "GET", path, waitMs, signal });
    const deliveries = message.deliveries.filter((delivery) => group === undefined || delivery.group === group);
    for (const delivery of deliveries) {
      const json = JSON.stringify(delivery.progress ?? null);
      if (json !== (reported.get(delivery.group) ?? "null")) onProgress?.(delivery.progress, delivery.group);
      reported.set(delivery.group, json);
    }
    if (allFinished(deliveries) || deliveries.some(hasFailed)) return finished(id, deliveries);
    hasOneDelivery = deliveries.length === 1;
    const leftMs = deadline - performance.now();
    if (leftMs <= 0) {
      const states = deliveries.map((delivery) => `${delivery.state} in "${delivery.group}"`).join(", ");
      const where = states ? `is ${states}` : `has not reached ${group ? `the group "${group}"` : "any group"}`;
      throw new GlassMQError("timeout", `The wait ran out. Message ${id} ${where}.`, { messageId: id });
    }
    // With no delivery to wait for, the broker may have answered at once.
    if (deliveries.length === 0) await pause(Math.min(askedAt + POLL_MS - performance.now(), leftMs), signal);
    signal?.throwIfAborted();
  }
}
