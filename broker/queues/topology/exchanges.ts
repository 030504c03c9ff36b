import {
  BUILT_IN_EXCHANGES,
  DELAYED_TYPE,
  EXCHANGE_TYPES,
  type ExchangeType,
  MATCH_TYPES,
} from "../../../contract/amqp.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { putEntry, readBindingsFrom, readEntries, readEntry } from "../../../db/amqp/topology.ts";
import type { Transaction } from "../../../db/session.ts";
import { argumentsToJson } from "../../../domain/amqp/arguments-json.ts";
import type { Exchange } from "../../../domain/amqp/exchange.ts";
import { textOf } from "../../../domain/amqp/field-values.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import { builtInExchange } from "../../../domain/amqp/topology.ts";
import { authorize } from "../../access/actor.ts";
import { audit } from "../../access/audit.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import { removeExchange } from "../../engine/exchanges/unbind.ts";
import { exchangeFault } from "../../engine/messages/exchange-routing.ts";
import { authorizeDeclare, authorizeRouting, type Caller } from "../node/caller.ts";
import type { Queues } from "../node/queues.ts";
import { checkIsText, checkSameArgument, checkSameValues } from "./equivalence.ts";
import { currentTopic, notFound } from "./find.ts";
import { checkNewName, checkNotDefault } from "./names.ts";
import { exchangeRules, policiesFor } from "./rules.ts";

type Declared = Omit<Exchange, "alternate" | "policy">;

export async function readExchange(tx: Transaction, topicId: number, name: string): Promise<Exchange | undefined> {
  return builtInExchange(name) ?? (await readEntry(tx, topicId, "exchange", name));
}

/** Exchanges and bindings are in every node's memory. */
export function checkRoomInTopology({ name, topology }: CachedTopic): void {
  if (topology.router.size < LIMITS.exchangesAndBindings) return;
  throw new Refusal(
    "PRECONDITION_FAILED",
    `"${name}" is at the limit of ${LIMITS.exchangesAndBindings} exchanges and bindings; delete some first`,
    "limit_exceeded",
  );
}

function checkSameExchange(current: Exchange, wanted: Declared, topic: string): void {
  const resource = resourceName("exchange", current.name, topic);
  checkSameValues(resource, {
    type: [wanted.type, current.type],
    durable: [wanted.durable, current.durable],
    auto_delete: [wanted.autoDelete, current.autoDelete],
    internal: [wanted.internal, current.internal],
  });
  checkSameArgument(resource, "alternate-exchange", wanted.arguments, current.arguments);
  if (current.type === DELAYED_TYPE) checkSameArgument(resource, "x-delayed-type", wanted.arguments, current.arguments);
}

async function create(
  queues: Queues,
  tx: Transaction,
  caller: Caller,
  topic: CachedTopic,
  wanted: Declared,
): Promise<Exchange> {
  const { name, type, autoDelete, arguments: table } = wanted;
  checkNewName("exchange", name);
  if (table.has("alternate-exchange")) authorizeRouting(caller);
  checkIsText(resourceName("exchange", name, topic.name), "alternate-exchange", table);
  if (type === DELAYED_TYPE && !MATCH_TYPES.some((one) => one === textOf(table.get("x-delayed-type")))) {
    throw new Refusal(
      "PRECONDITION_FAILED",
      `Invalid argument, 'x-delayed-type' must be an existing exchange type; use ${MATCH_TYPES.join(", ")}`,
    );
  }
  checkRoomInTopology(topic);
  const [policy] = policiesFor(await readEntries(tx, topic.id, "policy"), "exchange", [name]);
  const exchange = { ...wanted, ...exchangeRules(table, policy) };
  await putEntry(tx, topic.id, "exchange", name, exchange);
  const detail = { type, arguments: argumentsToJson(table) };
  if (!autoDelete)
    audit(queues, tx, caller.actor, { action: "exchange.create", topic: topic.name, target: name, detail });
  return exchange;
}

/** Creates the exchange, or checks that it is as declared. */
export async function declareExchange(
  queues: Queues,
  caller: Caller,
  fields: Omit<Declared, "type"> & { type: string },
): Promise<void> {
  const { name, durable, autoDelete, internal, arguments: table } = fields;
  const type = fields.type as ExchangeType;
  if (!EXCHANGE_TYPES.includes(type)) {
    throw new Refusal("PRECONDITION_FAILED", `unknown exchange type '${type}'; use ${EXCHANGE_TYPES.join(", ")}`);
  }
  checkNotDefault(name);
  authorizeDeclare(caller);
  const wanted = { name, type, durable, autoDelete, internal, arguments: table };
  const topic = await currentTopic(queues, caller.topic);
  const current =
    topic.topology.router.exchange(name) ??
    (await queues.changes.run(
      topic,
      async (tx) => (await readExchange(tx, topic.id, name)) ?? create(queues, tx, caller, topic, wanted),
    ));
  checkSameExchange(current, wanted, topic.name);
}

/** A passive declare. */
export async function checkExchange(queues: Queues, caller: Caller, name: string): Promise<void> {
  checkNotDefault(name);
  const topic = await currentTopic(queues, caller.topic);
  if (!topic.topology.router.exchange(name)) throw notFound("exchange", name, topic.name);
}

/** For a publish that is stored only later. It returns no promise if the exchange is known to be there. */
export function checkPublishTarget(queues: Queues, caller: Caller, name: string): Promise<void> | undefined {
  const known = queues.engine.catalog.peek(caller.topic);
  if (known && !exchangeFault(known, name)) return undefined;
  return currentTopic(queues, caller.topic).then((topic) => {
    const fault = exchangeFault(topic, name);
    if (fault) throw fault;
  });
}

/** An exchange that does not exist is no error. Returns whether it did. */
export async function deleteExchange(
  queues: Queues,
  caller: Caller,
  name: string,
  ifUnused: boolean,
): Promise<boolean> {
  const resource = resourceName("exchange", name, caller.topic);
  checkNotDefault(name);
  if (name.startsWith("amq.") || BUILT_IN_EXCHANGES.has(name)) {
    throw new Refusal("ACCESS_REFUSED", `deletion of system ${resource} not allowed`);
  }
  authorize(caller.actor, "operate", caller.topic);
  const topic = await queues.engine.catalog.topic(caller.topic, false);
  return queues.changes.run(topic, async (tx) => {
    const exchange = await readExchange(tx, topic.id, name);
    if (!exchange) return false;
    if (ifUnused && (await readBindingsFrom(tx, topic.id, name, 1)).length > 0) {
      throw new Refusal("PRECONDITION_FAILED", `${resource} in use`, "not_empty");
    }
    await removeExchange(tx, topic.id, name, queues.clock.now());
    if (!exchange.autoDelete)
      audit(queues, tx, caller.actor, { action: "exchange.delete", topic: topic.name, target: name });
    return true;
  });
}
