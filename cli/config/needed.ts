// What pruning must leave: all that a file lists, and all that this needs in order to work.
import { type Item, itemKey, type Kind, type Settings } from "./items.ts";

type Items = ReadonlyMap<string, Item>;

function keyOf(kind: Kind, topic: string | null, name: unknown): string {
  return itemKey({ kind, topic, name: String(name) });
}

/** A queue is also a group, and a binding may lead to a plain group. */
function queueKeys(topic: string | null, name: unknown): string[] {
  return [keyOf("queue", topic, name), keyOf("group", topic, name)];
}

/** Where a schedule publishes, or where dead letters go. */
function routeOf({ kind, settings }: Item): { exchange?: unknown; routingKey?: unknown; onlyGroups?: unknown[] } {
  if (kind === "schedule") return (settings.message as Settings | undefined) ?? {};
  if (kind !== "queue" && kind !== "policy") return {};
  const [table, prefix] = kind === "queue" ? [settings.arguments, "x-"] : [settings.definition, ""];
  const read = (name: string): unknown => (table as Settings | undefined)?.[prefix + name];
  return { exchange: read("dead-letter-exchange"), routingKey: read("dead-letter-routing-key") };
}

/** The keys of the exchanges to which an item passes messages on. */
function nextExchanges(item: Item): string[] {
  const { kind, topic, settings } = item;
  const table = kind === "exchange" ? settings.arguments : settings.definition;
  const names = [
    routeOf(item).exchange,
    (table as Settings | undefined)?.["alternate-exchange"],
    settings.destinationType === "exchange" ? settings.destination : undefined,
  ];
  return names.filter((name) => name != null).map((name) => keyOf("exchange", topic, name));
}

/** The keys of all else that an item refers to. */
function otherReferences(item: Item): string[] {
  const { kind, topic, name, settings } = item;
  if (kind === "group") {
    const target = (settings.deadLetter as { topic: string } | null | undefined)?.topic;
    return [keyOf("queue", topic, name), ...(target ? [keyOf("topic", target, target)] : [])];
  }
  if (kind === "binding") {
    const queue = settings.destinationType === "exchange" ? [] : queueKeys(topic, settings.destination);
    return [keyOf("exchange", topic, settings.source), ...queue];
  }
  // The default exchange has no bindings: the routing key is the name of the queue.
  const { exchange, routingKey, onlyGroups } = routeOf(item);
  if (onlyGroups) return onlyGroups.flatMap((group) => queueKeys(topic, group));
  return (kind === "schedule" ? exchange === "" : !exchange) && routingKey != null ? queueKeys(topic, routingKey) : [];
}

/** The keys of the bindings, by the key of their source. */
function bindingsBySource(items: Items): Map<string, string[]> {
  const bindings = new Map<string, string[]>();
  for (const [key, { kind, topic, settings }] of items) {
    if (kind !== "binding") continue;
    const source = keyOf("exchange", topic, settings.source);
    bindings.get(source)?.push(key) ?? bindings.set(source, [key]);
  }
  return bindings;
}

/** An exchange that gets messages keeps its bindings, unless the file lists it and so says which it has. */
export function neededKeys(file: Items, broker: Items): Set<string> {
  const unvisited = bindingsBySource(broker);
  const needed = new Set(file.keys());
  // The loop also visits the keys that it adds.
  for (const key of needed) {
    const listed = file.get(key);
    // A schedule that is listed without a message keeps the one that it has.
    const item = listed && (listed.kind !== "schedule" || listed.settings.message) ? listed : broker.get(key);
    if (!item) continue;
    for (const other of otherReferences(item)) needed.add(other);
    for (const exchange of nextExchanges(item).filter((one) => !file.has(one))) {
      needed.add(exchange);
      for (const binding of unvisited.get(exchange) ?? []) needed.add(binding);
      unvisited.delete(exchange);
    }
  }
  return needed;
}
