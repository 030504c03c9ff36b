import { TOPIC_EXCHANGE } from "../../../contract/amqp.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { integerOf, textOf } from "../../../domain/amqp/field-values.ts";
import type { StreamQueue } from "../../../domain/amqp/queue.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { type MessageFields, propertiesOf } from "../../../domain/message.ts";
import type { CachedTopic } from "../catalog/cache.ts";
import type { Address } from "../exchanges/matcher.ts";
import type { RouteTrace } from "../exchanges/router.ts";

/** Where a topic's exchanges lead a message. */
export interface Targets {
  groups: StoredGroup[];
  streams: StreamQueue[];
  /** Those of the groups that only a delayed exchange leads to, and for how long it holds the message. */
  delayed?: { groups: Set<StoredGroup>; ms: number };
}

/** Why nothing can be published to this exchange, if so. */
export function exchangeFault(topic: CachedTopic, name: string): Refusal | undefined {
  const exchange = topic.topology.router.exchange(name);
  if (exchange && !exchange.internal) return undefined;
  const resource = resourceName("exchange", name, topic.name);
  return exchange
    ? new Refusal("ACCESS_REFUSED", `cannot publish to internal ${resource}`)
    : new Refusal("NOT_FOUND", `no ${resource}`);
}

/** Only a headers exchange and a delayed one look at headers, so they are decoded when first asked for. */
class MessageAddress implements Address {
  readonly routingKeys: readonly string[];
  private readonly fields: MessageFields | null;
  private decoded: Address["headers"];

  constructor(fields: MessageFields | null) {
    const key = fields?.routingKey ?? "";
    this.routingKeys = fields?.cc || fields?.bcc ? [key, ...(fields.cc ?? []), ...(fields.bcc ?? [])] : [key];
    this.fields = fields;
  }

  get headers(): Address["headers"] {
    this.decoded ??= propertiesOf({ key: null, fields: this.fields }).headers;
    return this.decoded;
  }
}

function delayOf({ headers }: Address): number {
  const field = headers?.get("x-delay");
  const ms = integerOf(field) ?? Number(textOf(field) ?? (field?.type === "double" ? field.value : 0));
  return ms > 0 ? Math.min(Math.ceil(ms), LIMITS.delayMs) : 0;
}

/** `filtered` gives the groups that a plain publish reaches, for a message that passes the exchange `glassmq`. */
export function routeByExchanges(
  { topology, groups: byName }: CachedTopic,
  fields: MessageFields | null,
  filtered: () => StoredGroup[],
  trace?: RouteTrace,
): Targets {
  const address = new MessageAddress(fields);
  const { queues, exchanges } = topology.router.route(fields?.exchange ?? TOPIC_EXCHANGE, address, trace);
  const topicIsDelayed = exchanges.get(TOPIC_EXCHANGE);
  if (topicIsDelayed !== undefined)
    for (const { name } of filtered()) queues.set(name, topicIsDelayed && (queues.get(name) ?? true));
  const targets: Targets = { groups: [], streams: [] };
  for (const [name, isDelayed] of queues) {
    const group = byName.get(name);
    const stream = group ? undefined : topology.streams.get(name);
    if (stream) targets.streams.push(stream);
    if (!group) continue;
    targets.groups.push(group);
    if (!isDelayed) continue;
    targets.delayed ??= { groups: new Set(), ms: delayOf(address) };
    targets.delayed.groups.add(group);
  }
  return targets;
}
