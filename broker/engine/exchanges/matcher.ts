import type { Binding } from "../../../domain/amqp/exchange.ts";
import type { FieldTable } from "../../../domain/amqp/field-table.ts";

/** What routing reads of a message. */
export interface Address {
  /** Its routing key, then the keys in its CC and BCC headers. */
  routingKeys: readonly string[];
  headers: FieldTable | undefined;
}

/** The bindings of one exchange, indexed so that a match costs about as much as it finds. */
export interface Matcher {
  add(binding: Binding): void;
  remove(binding: Binding): void;
  /** Appends to `found`, perhaps the same binding twice. */
  match(address: Address, found: Binding[]): void;
}

/** Bindings under keys. A key goes with its last binding. */
export class BindingIndex {
  private readonly byKey = new Map<string, Set<Binding>>();

  get(key: string): ReadonlySet<Binding> | undefined {
    return this.byKey.get(key);
  }

  add(key: string, binding: Binding): void {
    this.byKey.set(key, (this.byKey.get(key) ?? new Set<Binding>()).add(binding));
  }

  remove(key: string, binding: Binding): void {
    const bindings = this.byKey.get(key);
    if (bindings?.delete(binding) && bindings.size === 0) this.byKey.delete(key);
  }
}

export class DirectMatcher implements Matcher {
  private readonly index = new BindingIndex();

  add(binding: Binding): void {
    this.index.add(binding.routingKey, binding);
  }

  remove(binding: Binding): void {
    this.index.remove(binding.routingKey, binding);
  }

  match({ routingKeys }: Address, found: Binding[]): void {
    for (const key of routingKeys) for (const binding of this.index.get(key) ?? []) found.push(binding);
  }
}

export class FanoutMatcher implements Matcher {
  private readonly bindings = new Set<Binding>();

  add(binding: Binding): void {
    this.bindings.add(binding);
  }

  remove(binding: Binding): void {
    this.bindings.delete(binding);
  }

  match(_address: Address, found: Binding[]): void {
    for (const binding of this.bindings) found.push(binding);
  }
}
