import { deleteDropped } from "../../../db/amqp/dropped.ts";
import { deleteEntries, readBindingsFrom, readBindingsTo, readEntry } from "../../../db/amqp/topology.ts";
import type { Transaction } from "../../../db/session.ts";
import type { Binding } from "../../../domain/amqp/exchange.ts";

// The transaction must hold the topic's revision, as every change to a topic does.

/** An auto-delete exchange goes with the last binding that it is the source of. */
export async function removeBindings(
  tx: Transaction,
  topicId: number,
  bindings: readonly Binding[],
  now: number,
): Promise<void> {
  await deleteEntries(
    tx,
    topicId,
    "binding",
    bindings.map(({ id }) => id),
    now,
  );
  for (const source of new Set(bindings.map((binding) => binding.source))) {
    const exchange = await readEntry(tx, topicId, "exchange", source);
    if (!exchange?.autoDelete || (await readBindingsFrom(tx, topicId, source, 1)).length > 0) continue;
    await removeExchange(tx, topicId, source, now);
  }
}

export async function removeExchange(tx: Transaction, topicId: number, name: string, now: number): Promise<void> {
  await deleteEntries(tx, topicId, "exchange", [name], now);
  await deleteDropped(tx, topicId, name);
  const from = await readBindingsFrom(tx, topicId, name);
  const to = await readBindingsTo(tx, topicId, [{ destinationType: "exchange", destination: name }]);
  await removeBindings(tx, topicId, [...from, ...to], now);
}

export async function unbindQueues(
  tx: Transaction,
  topicId: number,
  names: readonly string[],
  now: number,
): Promise<void> {
  const destinations = names.map((destination) => ({ destinationType: "queue" as const, destination }));
  await removeBindings(tx, topicId, await readBindingsTo(tx, topicId, destinations), now);
}
