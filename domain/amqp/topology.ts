import { BUILT_IN_EXCHANGES, type PolicyInput, type VirtualHostSettings } from "../../contract/amqp.ts";
import type { Binding, Exchange } from "./exchange.ts";
import type { StreamQueue } from "./queue.ts";

/** All that a topic stores for AMQP apart from its groups, by kind. A binding's name is its id. */
export interface TopologyValues {
  exchange: Exchange;
  binding: Binding;
  stream: StreamQueue;
  policy: PolicyInput & { name: string };
  settings: VirtualHostSettings;
}

export type TopologyKind = keyof TopologyValues;

/** An entry as it is now. It has no value if it has been deleted. */
export type TopologyChange = {
  [Kind in TopologyKind]: { kind: Kind; name: string; revision: number; value: TopologyValues[Kind] | null };
}[TopologyKind];

export function builtInExchange(name: string): Exchange | undefined {
  const type = BUILT_IN_EXCHANGES.get(name);
  const flags = { durable: true, autoDelete: false, internal: false };
  return type && { name, type, ...flags, arguments: new Map(), alternate: null, policy: null };
}
