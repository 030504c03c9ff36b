import { DELAYED_TYPE, type MatchType } from "../../../contract/amqp.ts";
import type { Binding, Exchange } from "../../../domain/amqp/exchange.ts";
import { textOf } from "../../../domain/amqp/field-values.ts";
import { HeadersMatcher } from "./headers-matcher.ts";
import { type Address, BindingIndex, DirectMatcher, FanoutMatcher, type Matcher } from "./matcher.ts";
import { TopicMatcher } from "./topic-matcher.ts";

const MATCHERS: Record<MatchType, new () => Matcher> = {
  direct: DirectMatcher,
  fanout: FanoutMatcher,
  topic: TopicMatcher,
  headers: HeadersMatcher,
};

export function matchTypeOf({ type, arguments: table }: Exchange): MatchType {
  return type === DELAYED_TYPE ? (textOf(table.get("x-delayed-type")) as MatchType) : type;
}

/** The names of the queues or exchanges that a message reaches, each with whether only a delayed exchange leads there. */
export type Destinations = Map<string, boolean>;

/** The way that a message took, for the routing tester. */
export interface RouteTrace {
  bindings: Set<Binding>;
  /** Exchanges that passed it to their alternate. */
  unmatched: Set<string>;
}

/** The exchanges and bindings of one topic. Each change costs the same however many there are. */
export class Router {
  private readonly exchanges = new Map<string, { exchange: Exchange; matcher: Matcher }>();
  private readonly bindings = new Map<string, Binding>();
  private readonly bySource = new BindingIndex();

  get size(): number {
    return this.exchanges.size + this.bindings.size;
  }

  countBindingsFrom(source: string): number {
    return this.bySource.get(source)?.size ?? 0;
  }

  allExchanges(): Exchange[] {
    return [...this.exchanges.values()].map(({ exchange }) => exchange);
  }

  allBindings(): ReadonlyMap<string, Binding> {
    return this.bindings;
  }

  exchange(name: string): Exchange | undefined {
    return this.exchanges.get(name)?.exchange;
  }

  /** An exchange and its bindings may arrive in either order. */
  putExchange(exchange: Exchange): void {
    const matcher = new MATCHERS[matchTypeOf(exchange)]();
    for (const binding of this.bySource.get(exchange.name) ?? []) matcher.add(binding);
    this.exchanges.set(exchange.name, { exchange, matcher });
  }

  removeExchange(name: string): void {
    this.exchanges.delete(name);
  }

  addBinding(binding: Binding): void {
    if (this.bindings.has(binding.id)) return;
    this.bindings.set(binding.id, binding);
    this.bySource.add(binding.source, binding);
    this.exchanges.get(binding.source)?.matcher.add(binding);
  }

  removeBinding(id: string): void {
    const binding = this.bindings.get(id);
    if (!binding) return;
    this.bindings.delete(id);
    this.bySource.remove(binding.source, binding);
    this.exchanges.get(binding.source)?.matcher.remove(binding);
  }

  /** The default exchange, whose name is empty, takes each key as a queue's name. A cycle of exchanges is followed once. */
  route(start: string, address: Address, trace?: RouteTrace): { queues: Destinations; exchanges: Destinations } {
    const queues: Destinations = new Map();
    const visits: Destinations = new Map([[start, false]]);
    const waiting = [start];
    const found: Binding[] = [];
    for (let name = waiting.pop(); name !== undefined; name = waiting.pop()) {
      const { exchange, matcher } = this.exchanges.get(name) ?? {};
      const delayed = visits.get(name) || exchange?.type === DELAYED_TYPE;
      if (name === "") for (const key of address.routingKeys) reach(queues, key, delayed);
      matcher?.match(address, found);
      if (found.length === 0 && exchange?.alternate != null) {
        trace?.unmatched.add(name);
        if (reach(visits, exchange.alternate, delayed)) waiting.push(exchange.alternate);
      }
      for (const binding of found) {
        trace?.bindings.add(binding);
        if (binding.destinationType === "queue") reach(queues, binding.destination, delayed);
        else if (reach(visits, binding.destination, delayed)) waiting.push(binding.destination);
      }
      found.length = 0;
    }
    return { queues, exchanges: visits };
  }
}

/** Returns whether this is the first way there, or the first without a delay. */
function reach(reached: Destinations, name: string, delayed: boolean): boolean {
  const before = reached.get(name);
  if (before === false || before === delayed) return false;
  reached.set(name, delayed);
  return true;
}
