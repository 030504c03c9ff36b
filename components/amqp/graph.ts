import type { Binding, Exchange, Queue } from "../../contract/amqp.ts";
import { argumentLines } from "./argument-lines.ts";
import { matchTypeOf } from "./match-type.ts";

export interface GraphNode {
  id: string;
  name: string;
  kind: "exchange" | "queue";
  exchange?: Exchange | undefined;
  /** Absent for a group that was not declared as a queue. */
  queue?: Queue | undefined;
  reached: boolean;
}

/** All the bindings from one node to another, or the way to an alternate exchange. */
export interface GraphEdge {
  from: string;
  to: string;
  labels: string[];
  isAlternate: boolean;
  reached: boolean;
}

export interface Topology {
  exchanges: readonly Exchange[];
  queues: readonly Queue[];
  bindings: readonly Binding[];
}

/** The way that the routing tester's message takes. */
export interface TestedRoute {
  exchange: string;
  queues: readonly string[];
  bindings: readonly Binding[];
  alternates: readonly string[];
}

/** More than this cannot be read as a picture. */
const MOST_EDGES = 60;

const idOf = (kind: GraphNode["kind"], name: string): string => `${kind[0]}:${name}`;

function labelOf({ routingKey, arguments: table }: Binding, source: Exchange | undefined): string {
  const type = source && matchTypeOf(source);
  if (type === "fanout") return "";
  return type === "headers" ? argumentLines(table).join(", ") : routingKey || '""';
}

function edgesOf({ exchanges, queues, bindings }: Topology, route: TestedRoute | undefined): GraphEdge[] {
  const sources = new Map(exchanges.map((exchange) => [exchange.name, exchange]));
  const matched = new Set(route?.bindings.map(({ id }) => id));
  const edges = new Map<string, GraphEdge>();
  const add = (source: string, to: string, label: string, reached: boolean, isAlternate = false): void => {
    const key = JSON.stringify([source, to, isAlternate]);
    const edge = edges.get(key) ?? { from: idOf("exchange", source), to, labels: [], isAlternate, reached };
    if (label && !edge.labels.includes(label)) edge.labels.push(label);
    edges.set(key, { ...edge, reached: edge.reached || reached });
  };
  for (const binding of [...bindings, ...(route?.bindings ?? [])]) {
    const { id, source, destinationType, destination } = binding;
    add(source, idOf(destinationType, destination), labelOf(binding, sources.get(source)), matched.has(id));
  }
  for (const { name, alternate } of exchanges) {
    if (alternate !== null) add(name, idOf("exchange", alternate), "", route?.alternates.includes(name) ?? false, true);
  }
  // The default exchange reaches every queue. That is drawn only where nothing else does, or where the test went.
  const bound = new Set([...edges.values()].map(({ to }) => to));
  const byName = route?.exchange === "" ? route.queues : [];
  for (const name of [
    ...queues.map((queue) => queue.name).filter((one) => !bound.has(idOf("queue", one))),
    ...byName,
  ]) {
    add("", idOf("queue", name), name, byName.includes(name));
  }
  return [...edges.values()];
}

/** What the picture shows: the tested way, and what fits `search`, as far as there is room. */
export function buildGraph(
  topology: Topology,
  route: TestedRoute | undefined,
  search: string,
): { nodes: GraphNode[]; edges: GraphEdge[]; hidden: number } {
  const fits = (...texts: string[]): boolean => texts.some((text) => text.toLowerCase().includes(search.toLowerCase()));
  const all = edgesOf(topology, route).filter(
    ({ from, to, labels, reached }) => reached || fits(from.slice(2), to.slice(2), ...labels),
  );
  const kept = new Set(all.toSorted((a, b) => Number(b.reached) - Number(a.reached)).slice(0, MOST_EDGES));
  const edges = all.filter((edge) => kept.has(edge));
  const alone = topology.exchanges.filter(
    (one) => (one.builtIn ? one.dropped > 0 : one.bindings === 0) && fits(one.name),
  );
  const named = [...alone.slice(0, MOST_EDGES).map(({ name }) => name), ...(route ? [route.exchange] : [])];
  const ids = new Set([...edges.flatMap(({ from, to }) => [from, to]), ...named.map((name) => idOf("exchange", name))]);
  const reached = new Set(edges.flatMap((edge) => (edge.reached ? edge.to : [])));
  if (route) reached.add(idOf("exchange", route.exchange));
  const nodes = [...ids].map((id): GraphNode => {
    const name = id.slice(2);
    const isNamed = (one: { name: string }): boolean => one.name === name;
    const facts = id.startsWith("e")
      ? { kind: "exchange" as const, exchange: topology.exchanges.find(isNamed) }
      : { kind: "queue" as const, queue: topology.queues.find(isNamed) };
    return { id, name, ...facts, reached: reached.has(id) };
  });
  return { nodes, edges, hidden: all.length - edges.length };
}
