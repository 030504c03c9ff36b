import { isDeepStrictEqual } from "node:util";
import type { BindingInput } from "../../contract/amqp.ts";
import { readPublishBody } from "../../contract/publish-body.ts";

/** In the order in which they are created. They are removed in the opposite one. */
export const KINDS = ["topic", "policy", "exchange", "queue", "group", "binding", "schedule", "alert rule"] as const;
export type Kind = (typeof KINDS)[number];

export type Settings = Record<string, unknown>;
export type Path = readonly (string | number)[];

/** One thing that a file describes or that the broker has. */
export interface Item {
  kind: Kind;
  /** Null for an alert rule, whose topic is one of its settings. */
  topic: string | null;
  name: string;
  /** In the API's words. A setting that is absent is not compared. */
  settings: Settings;
}

export interface FileItem extends Item {
  path: Path;
}

export interface BrokerItem extends Item {
  /** Of a binding or an alert rule. */
  id?: string;
  /** It belongs to a running consumer, so it is neither exported nor pruned. */
  temporary?: boolean;
  /** The messages that removing it would lose, in words. */
  backlog?: string;
  /** What its settings are when a file leaves them out. One that is absent then stays as it is. */
  defaults: Settings;
}

/** JSON with its keys in order. A null means the same as leaving a field out, except among AMQP's arguments. */
function canonical(value: unknown, keepsNulls = false): string {
  return JSON.stringify(value ?? null, (_, part: unknown) => {
    if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
    const entries = Object.entries(part).filter(([, field]) => keepsNulls || field != null);
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** Two messages are the same if they would be published alike. */
export function isSameSetting(field: string, a: unknown, b: unknown): boolean {
  if (isDeepStrictEqual(a, b)) return true;
  const published = (message: unknown): unknown => readPublishBody(JSON.stringify(message)).messages;
  if (field === "message") return canonical(published(a)) === canonical(published(b));
  return canonical(a, field === "arguments") === canonical(b, field === "arguments");
}

export function itemKey({ kind, topic, name }: Omit<Item, "settings">): string {
  return JSON.stringify([kind, topic, name]);
}

export function itemLabel({ kind, topic, name }: Omit<Item, "settings">): string {
  return `${kind} ${topic === null || kind === "topic" ? "" : `${topic}/`}${name}`;
}

/** All of a binding is its name. */
export function bindingName(binding: BindingInput): string {
  const { source, destinationType, destination, routingKey, arguments: table } = binding;
  const key = routingKey === "" ? "" : ` on ${JSON.stringify(routingKey)}`;
  const rest = Object.keys(table).length > 0 ? ` with ${canonical(table, true)}` : "";
  return `${source} -> ${destinationType} ${JSON.stringify(destination)}${key}${rest}`;
}

export function ruleName({ kind, topic, group }: Settings): string {
  return `${kind} on ${topic ?? "all topics"}${group ? `/${group}` : ""}`;
}
