import {
  type Binding,
  BUILT_IN_EXCHANGES,
  type Connection,
  type Exchange,
  type Policy,
  type Queue,
  type VirtualHost,
} from "../../contract/amqp.ts";
import { groupedBy } from "../../contract/lists.ts";
import { isoTime } from "../../contract/values.ts";
import { readConsumerSummaries } from "../../db/amqp/consumers.ts";
import { readDropped } from "../../db/amqp/dropped.ts";
import { readEntries } from "../../db/amqp/topology.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import { readPartitions } from "../../db/queue/streams.ts";
import { argumentsToJson } from "../../domain/amqp/arguments-json.ts";
import {
  describeBinding,
  type Binding as StoredBinding,
  type Exchange as StoredExchange,
} from "../../domain/amqp/exchange.ts";
import { unpackTable } from "../../domain/amqp/field-table.ts";
import { authorize } from "../access/actor.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";
import type { Caller } from "./node/caller.ts";
import type { Queues } from "./node/queues.ts";
import { type Page, pageOf } from "./page.ts";
import { currentTopic, definitionOf, notFound, queueIn } from "./topology/find.ts";

function readableTopic(queues: Queues, { actor, topic }: Caller): Promise<CachedTopic> {
  authorize(actor, "read", topic);
  return currentTopic(queues, topic);
}

function queueNames({ groups, topology }: CachedTopic): string[] {
  return [...[...groups.values()].flatMap(({ name, queue }) => (queue ? name : [])), ...topology.streams.keys()];
}

const contains = (text: string, part: string): boolean =>
  part === "" || text.toLowerCase().includes(part.toLowerCase());
const textOf = ({ source, destination, routingKey }: StoredBinding): string =>
  `${source}\0${destination}\0${routingKey}\0`;

function bindingsWith({ topology }: CachedTopic, search: string): StoredBinding[] {
  return [...topology.router.allBindings().values()].filter((binding) => contains(textOf(binding), search));
}

export async function getVirtualHost(queues: Queues, caller: Caller): Promise<VirtualHost> {
  const topic = await readableTopic(queues, caller);
  const { router, defaultQueueType } = topic.topology;
  const [connections, dropped] = await Promise.all([
    queues.connections.list(topic.name),
    readDropped(queues.db, topic.id),
  ]);
  const counts = {
    exchanges: router.allExchanges().length - BUILT_IN_EXCHANGES.size,
    bindings: router.allBindings().size,
    queues: queueNames(topic).length,
    connections: connections.length,
    dropped: dropped.reduce((sum, { total }) => sum + total, 0),
  };
  return { defaultQueueType, counts };
}

export async function describeExchanges(
  queues: Queues,
  topic: CachedTopic,
  exchanges: readonly StoredExchange[],
): Promise<Exchange[]> {
  await queues.drops.save();
  const dropped = new Map((await readDropped(queues.db, topic.id)).map((row) => [row.exchange, row]));
  return exchanges.map((exchange) => {
    const drops = dropped.get(exchange.name);
    return {
      ...exchange,
      arguments: argumentsToJson(exchange.arguments),
      builtIn: BUILT_IN_EXCHANGES.has(exchange.name),
      bindings: topic.topology.router.countBindingsFrom(exchange.name),
      dropped: drops?.total ?? 0,
      lastDropped: drops ? { at: isoTime(drops.lastAt), routingKey: drops.lastKey } : null,
    };
  });
}

export async function listExchanges(
  queues: Queues,
  caller: Caller,
  query: Page,
): Promise<{ exchanges: Exchange[]; nextCursor: string | null }> {
  const topic = await readableTopic(queues, caller);
  const { page, nextCursor } = pageOf(topic.topology.router.allExchanges(), ({ name }) => name, query);
  return { exchanges: await describeExchanges(queues, topic, page), nextCursor };
}

export async function describeQueues(
  { db, connections }: Queues,
  topic: CachedTopic,
  names: readonly string[],
): Promise<Queue[]> {
  const found = names.flatMap((name) => queueIn(topic, name) ?? []);
  const ids = found.flatMap(({ group }) => group?.id ?? []);
  const [counts, consumers, partitions] = await Promise.all([
    readCounts(db, ids),
    readConsumerSummaries(db, ids),
    readPartitions(db, [-topic.id]),
  ]);
  const lengths = new Map(partitions.map((row) => [row.partition, row.nextOffset - row.firstOffset]));
  const all = found.some(({ stream }) => stream) ? await connections.list(topic.name) : [];
  const readers = groupedBy(
    all.flatMap((connection) => connection.consumers),
    ({ queue }) => queue,
  );
  return found.map((one) => {
    const { group, stream } = one;
    const queue = definitionOf(one);
    return {
      name: (group ?? stream).name,
      type: queue?.type ?? "classic",
      durable: queue?.durable ?? true,
      autoDelete: queue?.autoDelete ?? false,
      exclusive: Boolean(queue?.owner),
      temporary: Boolean(queue?.temporaryFor),
      arguments: argumentsToJson(unpackTable(queue?.arguments ?? "")),
      policy: queue?.rules.policy ?? null,
      deadLetter: group?.settings.deadLetter ? null : (queue?.rules.deadLetter ?? null),
      messages: (group ? counts.get(group.id)?.pending : lengths.get(stream.partition)) ?? 0,
      consumers: (group ? consumers.get(group.id)?.count : readers.get(stream.name)?.length) ?? 0,
    };
  });
}

export async function listQueues(
  queues: Queues,
  caller: Caller,
  { search = "", ...query }: Page & { search?: string },
): Promise<{ queues: Queue[]; nextCursor: string | null }> {
  const topic = await readableTopic(queues, caller);
  const bound = new Set(search ? bindingsWith(topic, search).map(({ destination }) => destination) : []);
  const names = queueNames(topic).filter((name) => bound.has(name) || contains(name, search));
  const { page, nextCursor } = pageOf(names, (name) => name, query);
  return { queues: await describeQueues(queues, topic, page), nextCursor };
}

export async function getQueue(queues: Queues, caller: Caller, name: string): Promise<Queue> {
  const [queue] = await describeQueues(queues, await readableTopic(queues, caller), [name]);
  if (!queue) throw notFound("queue", name, caller.topic);
  return queue;
}

export async function listBindings(
  queues: Queues,
  caller: Caller,
  query: Page & Partial<Record<"source" | "destination" | "destinationType" | "search", string>>,
): Promise<{ bindings: Binding[]; total: number; nextCursor: string | null }> {
  const matching = bindingsWith(await readableTopic(queues, caller), query.search ?? "").filter((one) =>
    (["source", "destination", "destinationType"] as const).every(
      (field) => one[field] === (query[field] ?? one[field]),
    ),
  );
  const { page, nextCursor } = pageOf(matching, (one) => textOf(one) + one.id, query);
  return { bindings: page.map(describeBinding), total: matching.length, nextCursor };
}

export async function listPolicies(queues: Queues, caller: Caller): Promise<Policy[]> {
  return readEntries(queues.db, (await readableTopic(queues, caller)).id, "policy");
}

export async function listConnections(
  queues: Queues,
  caller: Caller,
  { queue, ...query }: Page & { queue?: string },
): Promise<{ connections: Connection[]; total: number; nextCursor: string | null }> {
  const all = await queues.connections.list((await readableTopic(queues, caller)).name);
  const matching = all.filter(({ consumers }) => queue === undefined || consumers.some((one) => one.queue === queue));
  const { page, nextCursor } = pageOf(matching, ({ consumer, id }) => consumer + id, query);
  return { connections: page, total: matching.length, nextCursor };
}
