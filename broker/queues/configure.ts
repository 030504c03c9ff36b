import type { Binding, BindingInput, Exchange, ExchangeInput, Queue, QueueInput } from "../../contract/amqp.ts";
import { Problem } from "../../contract/problem.ts";
import { argumentsFromJson } from "../../domain/amqp/arguments-json.ts";
import { describeBinding } from "../../domain/amqp/exchange.ts";
import { authorize } from "../access/actor.ts";
import { deleteGroup } from "../topics/delete.ts";
import { describeExchanges, describeQueues } from "./list.ts";
import { authorizeDeclare, type Caller } from "./node/caller.ts";
import type { Queues } from "./node/queues.ts";
import { bind } from "./topology/bindings.ts";
import { declareQueue } from "./topology/declare.ts";
import { deleteQueue } from "./topology/delete.ts";
import { declareExchange } from "./topology/exchanges.ts";
import { currentTopic, notFound, queueIn } from "./topology/find.ts";
import { checkNewName } from "./topology/names.ts";

// AMQP's declares in the words of the HTTP API, where arguments are JSON and a missing topic is created.

async function provideTopic({ engine, options }: Queues, caller: Caller, queue?: string): Promise<void> {
  authorizeDeclare(caller, queue);
  if (options.autoCreate) await engine.catalog.ensureTopic(caller.topic);
}

export async function putExchange(
  queues: Queues,
  caller: Caller,
  name: string,
  input: ExchangeInput,
): Promise<Exchange> {
  await provideTopic(queues, caller);
  await declareExchange(queues, caller, { ...input, name, arguments: argumentsFromJson(input.arguments) });
  const topic = await currentTopic(queues, caller.topic);
  const exchange = topic.topology.router.exchange(name);
  if (!exchange) throw notFound("exchange", name, topic.name);
  return (await describeExchanges(queues, topic, [exchange]))[0] as Exchange;
}

export async function putQueue(queues: Queues, caller: Caller, name: string, input: QueueInput): Promise<Queue> {
  await provideTopic(queues, caller, name);
  checkNewName("queue", name);
  const { durable, autoDelete } = input;
  await declareQueue(queues, caller, {
    name,
    durable,
    autoDelete,
    exclusive: false,
    arguments: argumentsFromJson(input.arguments),
  });
  const [queue] = await describeQueues(queues, await currentTopic(queues, caller.topic), [name]);
  if (!queue) throw notFound("queue", name, caller.topic);
  return queue;
}

export async function removeQueue(queues: Queues, caller: Caller, name: string, force: boolean): Promise<void> {
  authorize(caller.actor, "operate", caller.topic);
  const found = queueIn(await currentTopic(queues, caller.topic), name);
  if (!found) throw notFound("queue", name, caller.topic);
  if (found.group) return deleteGroup(queues, caller.actor, caller.topic, name, force);
  await deleteQueue(queues, caller, name, { ifUnused: false, ifEmpty: !force }).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.code !== "not_empty") throw error;
    throw new Problem("not_empty", `The stream "${name}" has messages. Repeat the request with ?force=true.`);
  });
}

export async function putBinding(
  queues: Queues,
  caller: Caller,
  input: BindingInput,
  replaces?: string,
): Promise<Binding> {
  const { source, destinationType, destination, routingKey } = input;
  const fields = { source, destinationType, destination, routingKey, arguments: argumentsFromJson(input.arguments) };
  return describeBinding(await bind(queues, caller, fields, replaces));
}
