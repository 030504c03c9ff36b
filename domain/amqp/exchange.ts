import { createHash } from "node:crypto";
import type { Binding as DescribedBinding, ExchangeType } from "../../contract/amqp.ts";
import { argumentsToJson } from "./arguments-json.ts";
import type { FieldTable } from "./field-table.ts";
import { comparable } from "./field-values.ts";

export interface Exchange {
  name: string;
  type: ExchangeType;
  durable: boolean;
  autoDelete: boolean;
  internal: boolean;
  arguments: FieldTable;
  /** Gets what no binding matches. It comes from the arguments, or else from a policy. */
  alternate: string | null;
  policy: string | null;
}

export interface BindingFields {
  source: string;
  destinationType: "queue" | "exchange";
  destination: string;
  routingKey: string;
  arguments: FieldTable;
}

export interface Binding extends BindingFields {
  /** The same for equal bindings. */
  id: string;
}

export function identified(binding: BindingFields): Binding {
  const { source, destinationType, destination, routingKey } = binding;
  const table = comparable({ type: "table", value: binding.arguments });
  const text = JSON.stringify([source, destinationType, destination, routingKey, table]);
  return { ...binding, id: createHash("sha256").update(text).digest("hex").slice(0, 32) };
}

/** As the HTTP API returns it. */
export function describeBinding(binding: Binding): DescribedBinding {
  return { ...binding, arguments: argumentsToJson(binding.arguments) };
}
