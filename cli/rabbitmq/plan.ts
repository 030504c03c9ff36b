import type { z } from "zod";
import {
  AmqpName,
  BindingInput,
  BUILT_IN_EXCHANGES,
  EXCHANGE_TYPES,
  ExchangeInput,
  POLICY_KEYS,
  PolicyInput,
  QUEUE_TYPES,
  QueueInput,
  type QueueType,
} from "../../contract/amqp.ts";
import type { Definitions } from "./definitions.ts";
import { toJavaScriptPattern } from "./pattern.ts";
import { topicNames } from "./topic-names.ts";

export interface Skipped {
  virtualHost: string | null;
  kind: string;
  name: string;
  reason: string;
}

/** What one virtual host becomes. The maps are by name. */
export interface TopicPlan {
  virtualHost: string;
  topic: string;
  defaultQueueType: QueueType;
  policies: Map<string, PolicyInput>;
  exchanges: Map<string, ExchangeInput>;
  queues: Map<string, QueueInput>;
  bindings: BindingInput[];
}

type Skip = (kind: string, name: string, reason: string) => void;

/** RabbitMQ's notes about itself. */
const OWN_PARAMETERS = /^(cluster_name|cluster_tags|internal_cluster_id|imported_definition_hash)$/;

export function bindingName({ source, destination, routingKey }: BindingInput): string {
  return `${source} → ${destination}${routingKey && ` (${routingKey})`}`;
}

function faultOf({ issues: [issue] }: z.ZodError): string {
  return `Its ${issue?.path.join(".") || "name"} ${issue?.message}.`;
}

function keep<Input>(kept: Map<string, Input>, schema: z.ZodType<Input>, name: string, fields: object): string | null {
  const { error } = AmqpName.safeParse(name);
  const parsed = schema.safeParse(fields);
  if (error || parsed.error) return faultOf(error ?? (parsed.error as z.ZodError));
  kept.set(name, parsed.data);
  return null;
}

function planTopic(definitions: Definitions, plan: TopicPlan, isHere: (vhost?: string) => boolean, skip: Skip): void {
  const here = <Item extends { vhost?: string }>(items: Item[]): Item[] => items.filter(({ vhost }) => isHere(vhost));
  const note = (kind: string, name: string, fault: string | null): unknown => fault && skip(kind, name, fault);
  const reserved = (name: string): string | null => (name.startsWith("amq.") ? "Names in amq. are reserved." : null);

  for (const { name, pattern, priority, "apply-to": applyTo, definition: given } of here(definitions.policies)) {
    const known = Object.entries(given).filter(([key]) => POLICY_KEYS.some((one) => one === key));
    const definition = Object.fromEntries(known);
    // A policy with nothing left is kept too, since it still hides those of lower priority.
    const fields = { pattern: toJavaScriptPattern(pattern), priority, applyTo, definition };
    const foreign = fields.pattern === undefined ? "Its pattern means something else in JavaScript. Rewrite it." : null;
    note("policy", name, foreign ?? keep(plan.policies, PolicyInput, name, fields));
    const others = Object.keys(given).filter((key) => !Object.hasOwn(definition, key));
    if (others.length > 0) skip("policy keys", name, `GlassMQ has no ${others.join(", ")}.`);
  }
  for (const { name, type, durable, auto_delete, internal, arguments: table } of here(definitions.exchanges)) {
    if (BUILT_IN_EXCHANGES.get(name) === type) continue;
    const unknown = EXCHANGE_TYPES.some((one) => one === type) ? null : `GlassMQ has no exchange of type ${type}.`;
    const fields = { type, durable, autoDelete: auto_delete, internal, arguments: table };
    note("exchange", name, unknown ?? reserved(name) ?? keep(plan.exchanges, ExchangeInput, name, fields));
  }
  for (const { name, type, durable, auto_delete, arguments: table } of here(definitions.queues)) {
    const typed = { "x-queue-type": QUEUE_TYPES.find((one) => type?.includes(one)) ?? plan.defaultQueueType, ...table };
    const fields = { durable, autoDelete: auto_delete, arguments: durable && !auto_delete ? typed : table };
    note("queue", name, reserved(name) ?? keep(plan.queues, QueueInput, name, fields));
  }
  const hasExchange = (name: string): boolean => plan.exchanges.has(name) || BUILT_IN_EXCHANGES.has(name);
  for (const { source, destination, destination_type, routing_key, arguments: table } of here(definitions.bindings)) {
    if (source === "") continue;
    const fields = {
      source,
      destination,
      destinationType: destination_type,
      routingKey: routing_key,
      arguments: table,
    };
    const hasDestination = destination_type === "queue" ? plan.queues.has(destination) : hasExchange(destination);
    const missing = hasExchange(source)
      ? !hasDestination && `${destination_type} ${destination}`
      : `exchange ${source}`;
    const { error } = BindingInput.safeParse(fields);
    if (!missing && !error) plan.bindings.push(fields);
    else skip("binding", bindingName(fields), error ? faultOf(error) : `The ${missing} is not imported.`);
  }
  for (const { component, name } of here(definitions.parameters)) skip(component, name, "GlassMQ has no such feature.");
  for (const { user, exchange } of here(definitions.topic_permissions)) {
    skip("topic permission", `${user} on ${exchange}`, "A token's rights cover a whole topic.");
  }
}

/** `chosen` gives topics for virtual hosts, in place of those that their names suggest. */
export function planImport(
  definitions: Definitions,
  chosen: ReadonlyMap<string, string> = new Map(),
): { topics: TopicPlan[]; skipped: Skipped[] } {
  const { vhosts, policies, exchanges, queues, bindings, parameters } = definitions;
  const unnamed = definitions.original_vhost_name ?? "/";
  const used = [policies, exchanges, queues, bindings, parameters].flat().map(({ vhost }) => vhost ?? unnamed);
  const virtualHosts = [...new Set([...vhosts.map(({ name }) => name), ...used])];
  const skipped: Skipped[] = [];
  const skipIn = (virtualHost: string | null): Skip => {
    return (kind, name, reason) => void skipped.push({ virtualHost, kind, name, reason });
  };
  const topics = [...topicNames(virtualHosts, chosen)].map(([virtualHost, topic]) => {
    const host = vhosts.find(({ name }) => name === virtualHost);
    const type = (host ?? definitions).metadata?.default_queue_type ?? host?.default_queue_type;
    const defaultQueueType = QUEUE_TYPES.find((one) => one === type) ?? "classic";
    const contents = { policies: new Map(), exchanges: new Map(), queues: new Map(), bindings: [] };
    const plan: TopicPlan = { virtualHost, topic, defaultQueueType, ...contents };
    planTopic(definitions, plan, (vhost) => (vhost ?? unnamed) === virtualHost, skipIn(virtualHost));
    return plan;
  });
  for (const { name } of definitions.users) {
    skipIn(null)(
      "user",
      name,
      "Passwords and permissions do not carry over. Make a token, and use it as the password.",
    );
  }
  for (const { name } of definitions.global_parameters.filter(({ name }) => !OWN_PARAMETERS.test(name))) {
    skipIn(null)("global parameter", name, "GlassMQ has no such feature.");
  }
  return { topics, skipped };
}
