import type { Field, FieldTable } from "./field-table.ts";
import { integerOf, longField, textField, textOf } from "./field-values.ts";

export interface Death {
  queue: string;
  /** In RabbitMQ's words. */
  reason: string;
  exchange: string;
  routingKeys: string[];
  at: number;
  /** The property that the message loses by dying. */
  expiration: string | undefined;
}

/** The latest first. */
function deathsIn(headers: FieldTable | undefined): FieldTable[] {
  const deaths = headers?.get("x-death");
  return deaths?.type === "array" ? deaths.value.flatMap((entry) => (entry.type === "table" ? [entry.value] : [])) : [];
}

function newEntry({ queue, reason, exchange, routingKeys, at, expiration }: Death): FieldTable {
  const entry = new Map<string, Field>([
    ["count", longField(0)],
    ["reason", textField(reason)],
    ["queue", textField(queue)],
    ["time", { type: "timestamp", value: BigInt(Math.floor(at / 1000)) }],
    ["exchange", textField(exchange)],
    ["routing-keys", { type: "array", value: routingKeys.map(textField) }],
  ]);
  return expiration === undefined ? entry : entry.set("original-expiration", textField(expiration));
}

/**
 * Returns the headers with one more death: `x-death` has an entry for each queue and reason, which is counted up.
 * As in RabbitMQ 4, an `x-death` that a client has published is replaced, so `hasDiedBefore` must come from the broker.
 */
export function recordDeath(before: FieldTable | undefined, death: Death, hasDiedBefore: boolean): FieldTable {
  const headers = new Map(before);
  const earlier = hasDiedBefore ? deathsIn(before) : [];
  const same = earlier.find(
    (one) => textOf(one.get("queue")) === death.queue && textOf(one.get("reason")) === death.reason,
  );
  const entry = new Map(same ?? newEntry(death));
  entry.set("count", longField((integerOf(entry.get("count")) ?? 0) + 1));
  const entries = [entry, ...earlier.filter((one) => one !== same)];
  headers.set("x-death", { type: "array", value: entries.map((value) => ({ type: "table", value })) });
  for (const which of hasDiedBefore ? ["last"] : ["first", "last"]) {
    for (const part of ["exchange", "queue", "reason"] as const)
      headers.set(`x-${which}-death-${part}`, textField(death[part]));
  }
  return headers;
}

/** Whether the message has died in this queue before, and no consumer has rejected it since. */
export function hasCycle(headers: FieldTable, queue: string): boolean {
  for (const entry of deathsIn(headers)) {
    if (textOf(entry.get("reason")) === "rejected") return false;
    if (textOf(entry.get("queue")) === queue) return true;
  }
  return false;
}
