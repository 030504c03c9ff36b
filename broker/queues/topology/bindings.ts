import { Problem } from "../../../contract/problem.ts";
import { putEntry, readEntry } from "../../../db/amqp/topology.ts";
import type { Transaction } from "../../../db/session.ts";
import { argumentsToJson } from "../../../domain/amqp/arguments-json.ts";
import { type Binding, type BindingFields, identified } from "../../../domain/amqp/exchange.ts";
import { fieldToText, textOf } from "../../../domain/amqp/field-values.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";
import { authorize } from "../../access/actor.ts";
import { audit } from "../../access/audit.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import { X_MATCH_VALUES } from "../../engine/exchanges/headers-matcher.ts";
import { matchTypeOf } from "../../engine/exchanges/router.ts";
import { removeBindings } from "../../engine/exchanges/unbind.ts";
import { authorizeDeclare, authorizeRouting, type Caller, DECLARING_RIGHTS } from "../node/caller.ts";
import type { Queues } from "../node/queues.ts";
import { checkRoomInTopology, readExchange } from "./exchanges.ts";
import { accessible, currentTopic, definitionOf, notFound, queueIn, readQueue } from "./find.ts";
import { checkNotDefault } from "./names.ts";

function checkEnds({ source, destinationType, destination }: BindingFields): void {
  checkNotDefault(source);
  if (destinationType === "exchange") checkNotDefault(destination);
}

/** Throws unless the destination is there. Returns whether it lasts, and so whether its bindings are audited. */
async function checkDestination(
  tx: Transaction,
  caller: Caller,
  topic: CachedTopic,
  binding: Binding,
): Promise<boolean> {
  const { destinationType, destination } = binding;
  if (destinationType === "queue") {
    return !definitionOf(accessible(await readQueue(tx, topic.id, destination), destination, caller))?.temporaryFor;
  }
  const exchange = await readExchange(tx, topic.id, destination);
  if (!exchange) throw notFound("exchange", destination, topic.name);
  return !exchange.autoDelete;
}

function record(queues: Queues, tx: Transaction, { actor, topic }: Caller, action: string, binding: Binding): void {
  const { source, destinationType, destination, routingKey } = binding;
  const detail = { source, destinationType, routingKey, arguments: argumentsToJson(binding.arguments) };
  audit(queues, tx, actor, { action, topic, target: destination, detail });
}

function blameDestination({ destination }: Binding, error: unknown): never {
  if (error instanceof Refusal && error.reply === "NOT_FOUND")
    Object.assign(error.extensions, { field: "destination", rule: "exists", value: destination });
  throw error;
}

/** Returns whether it existed. */
async function remove(
  queues: Queues,
  tx: Transaction,
  caller: Caller,
  topic: CachedTopic,
  id: string,
): Promise<boolean> {
  const binding = await readEntry(tx, topic.id, "binding", id);
  if (!binding) return false;
  // A token that is limited to some groups may not take messages away from the others.
  authorize(
    caller.actor,
    binding.destinationType === "exchange" && caller.actor.groups ? "operate" : DECLARING_RIGHTS,
    topic.name,
    binding.destinationType === "queue" ? binding.destination : undefined,
  );
  if (await checkDestination(tx, caller, topic, binding)) record(queues, tx, caller, "binding.delete", binding);
  await removeBindings(tx, topic.id, [binding], queues.clock.now());
  return true;
}

/** A binding that is already there is left as it is. The one that it `replaces` goes in the same transaction. */
export async function bind(queues: Queues, caller: Caller, fields: BindingFields, replaces?: string): Promise<Binding> {
  const binding = identified(fields);
  const queue = binding.destinationType === "queue" ? binding.destination : undefined;
  checkEnds(binding);
  authorizeDeclare(caller, queue);
  const topic = await currentTopic(queues, caller.topic);
  const known = queue === undefined ? undefined : queueIn(topic, queue);
  const isThere = topic.topology.router.allBindings().has(binding.id) && !(known && definitionOf(known)?.owner);
  if (isThere && replaces === undefined) return binding;
  return queues.changes.run(topic, async (tx) => {
    const source = await readExchange(tx, topic.id, binding.source);
    if (!source) throw notFound("exchange", binding.source, topic.name);
    const [lasts, existing] = await Promise.all([
      checkDestination(tx, caller, topic, binding).catch((error: unknown) => blameDestination(binding, error)),
      readEntry(tx, topic.id, "binding", binding.id),
    ]);
    const match = binding.arguments.get("x-match");
    if (match && matchTypeOf(source) === "headers" && !X_MATCH_VALUES.includes(textOf(match) ?? "")) {
      throw new Refusal(
        "PRECONDITION_FAILED",
        `Invalid x-match field value '${fieldToText(match)}'; expected ${X_MATCH_VALUES.join(", ")}`,
      );
    }
    if (replaces !== undefined && !existing && !(await readEntry(tx, topic.id, "binding", replaces))) {
      const detail = `The binding ${replaces} has been changed or deleted meanwhile, so nothing was saved.`;
      throw new Problem("conflict", detail, { reason: "binding_gone" });
    }
    if (!existing) {
      if (queue === undefined) authorizeRouting(caller);
      if (replaces === undefined) checkRoomInTopology(topic);
      await putEntry(tx, topic.id, "binding", binding.id, binding);
      if (lasts) record(queues, tx, caller, "binding.create", binding);
    }
    // The old one goes last, or an auto-delete exchange would go with it.
    if (replaces !== undefined && replaces !== binding.id) await remove(queues, tx, caller, topic, replaces);
    return existing ?? binding;
  });
}

/** Takes a binding or its id. One that does not exist is no error. Returns whether it did. */
export async function unbind(queues: Queues, caller: Caller, which: BindingFields | string): Promise<boolean> {
  if (typeof which !== "string") checkEnds(which);
  authorize(caller.actor, DECLARING_RIGHTS, caller.topic);
  const topic = await queues.engine.catalog.topic(caller.topic, false);
  const id = typeof which === "string" ? which : identified(which).id;
  return queues.changes.run(topic, (tx) => remove(queues, tx, caller, topic, id));
}
