import type { MemoryDelivery } from "./message.ts";

const PLAIN = "0 ";

function subqueueOf({ message: { fields } }: MemoryDelivery): string {
  return `${fields.priority ?? 0} ${fields.fairKey ?? ""}`;
}

function priorityOf({ message }: MemoryDelivery): number {
  return message.fields.priority ?? 0;
}

/** The order in which a group hands out deliveries: the highest priority first, and its fair keys round-robin. */
export class ClaimOrder {
  /** The sub-queues, by priority and fair key, from the one that is served next. */
  readonly #rotation = new Set([PLAIN]);

  /** Yields the deliveries that `mayGo` allows at that moment. `due` is in publish order. */
  *take(due: MemoryDelivery[], mayGo: (delivery: MemoryDelivery) => boolean): Generator<MemoryDelivery> {
    const subqueues = new Map<string, MemoryDelivery[]>();
    for (const delivery of due) {
      const name = subqueueOf(delivery);
      subqueues
        .set(name, subqueues.get(name) ?? [])
        .get(name)
        ?.push(delivery);
      this.#rotation.add(name);
    }
    subqueues.get(PLAIN)?.sort((a, b) => a.dueAt - b.dueAt);
    for (const name of this.#rotation) if (name !== PLAIN && !subqueues.has(name)) this.#rotation.delete(name);

    for (const priority of [...new Set(due.map(priorityOf))].sort((a, b) => b - a)) {
      // A sub-queue that is served moves to the end of the set, and so this loop comes to it again.
      for (const name of this.#rotation) {
        const subqueue = subqueues.get(name) ?? [];
        const [next] = subqueue;
        if (!next || priorityOf(next) !== priority || !mayGo(next)) continue;
        subqueue.shift();
        this.#rotation.delete(name);
        this.#rotation.add(name);
        yield next;
      }
    }
  }
}
