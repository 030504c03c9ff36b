import { QUEUE_TYPES, type QueueType } from "../../../contract/amqp.ts";
import { countConsumers } from "../../../db/amqp/consumers.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import { readPartition } from "../../../db/queue/streams.ts";
import type { Queryable } from "../../../db/session.ts";
import { unpackTable } from "../../../domain/amqp/field-table.ts";
import { fieldToText, textOf } from "../../../domain/amqp/field-values.ts";
import { partitionOf } from "../../../domain/amqp/queue.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import { authorizeDeclare, authorizeRouting, type Caller } from "../node/caller.ts";
import type { Queues } from "../node/queues.ts";
import { appliesTo, invalidArgument, QUEUE_ARGUMENTS } from "./arguments.ts";
import { createQueue, type NewQueue } from "./create.ts";
import { checkSameArgument, checkSameValues } from "./equivalence.ts";
import { accessible, currentTopic, definitionOf, type FoundQueue, locked, queueIn, readQueue } from "./find.ts";
import { checkNewName, DIRECT_REPLY_TO, generatedName, isReplyQueue } from "./names.ts";

export interface QueueStatus {
  queue: string;
  messageCount: number;
  consumerCount: number;
}

/** Those that are ready, or that a stream keeps. */
export async function countMessages(db: Queryable, topicId: number, { group, stream }: FoundQueue): Promise<number> {
  if (group) return (await readCounts(db, [group.id])).get(group.id)?.pending ?? 0;
  const partition = await readPartition(db, partitionOf(topicId, stream));
  return partition ? partition.nextOffset - partition.firstOffset : 0;
}

/** Looking at a queue counts as using it, which puts off its expiry. */
async function statusOf(
  { db, engine }: Queues,
  topicId: number,
  name: string,
  found: FoundQueue,
): Promise<QueueStatus> {
  const { group } = found;
  if (group) engine.consumerLog.noteActivity(group);
  const [messageCount, consumerCount] = await Promise.all([
    countMessages(db, topicId, found),
    group ? countConsumers(db, group.id) : 0,
  ]);
  return { queue: name, messageCount, consumerCount };
}

function typeOf(
  topic: CachedTopic,
  { name, durable, exclusive, autoDelete, arguments: table }: Omit<NewQueue, "type">,
): QueueType {
  const given = table.get("x-queue-type");
  if (!given) return durable && !exclusive && !autoDelete && name !== "" ? topic.topology.defaultQueueType : "classic";
  const type = QUEUE_TYPES.find((one) => one === fieldToText(given));
  if (!type)
    throw invalidArgument(
      resourceName("queue", name, topic.name),
      "x-queue-type",
      `: it must be one of ${QUEUE_TYPES.join(", ")}`,
    );
  if (name !== "" || type === "classic") return type;
  throw new Refusal(
    "PRECONDITION_FAILED",
    `Cannot declare a server-named queue for type rabbit_${type}_queue; give it a name`,
  );
}

/** A group that was made over HTTP passes for any lasting queue without arguments. */
function checkSameQueue(found: FoundQueue, wanted: NewQueue, { topic, connection }: Caller): void {
  const resource = resourceName("queue", wanted.name, topic);
  const plain = {
    type: wanted.type === "quorum" ? "quorum" : "classic",
    autoDelete: false,
    owner: null,
    arguments: "",
  } as const;
  const current = definitionOf(found) ?? { ...plain, durable: wanted.durable };
  if (current.owner !== (wanted.exclusive ? connection?.id : null)) throw locked(wanted.name, topic);
  checkSameValues(resource, {
    durable: [wanted.durable, current.durable],
    auto_delete: [wanted.autoDelete, current.autoDelete],
  });
  const table = unpackTable(current.arguments);
  for (const argument of Object.keys(QUEUE_ARGUMENTS)) {
    if (argument === "x-queue-type") checkSameValues(resource, { [argument]: [wanted.type, current.type] });
    else if (appliesTo(QUEUE_ARGUMENTS, argument, current.type))
      checkSameArgument(resource, argument, wanted.arguments, table);
  }
}

/** A passive declare. */
export async function checkQueue(queues: Queues, caller: Caller, name: string): Promise<QueueStatus> {
  if (name === DIRECT_REPLY_TO) return { queue: name, messageCount: 0, consumerCount: 1 };
  const topic = await currentTopic(queues, caller.topic);
  const found = queueIn(topic, name);
  // This is how a server asks whether its caller is still there.
  if (found && isReplyQueue(name)) return { queue: name, messageCount: 0, consumerCount: 1 };
  if (caller.actor.groups) authorizeDeclare(caller, name);
  return statusOf(queues, topic.id, name, accessible(found, name, caller));
}

/** Creates the queue, or checks that it is as declared. An empty name asks for a generated one. */
export async function declareQueue(
  queues: Queues,
  caller: Caller,
  fields: Omit<NewQueue, "type">,
): Promise<QueueStatus> {
  if (fields.name === DIRECT_REPLY_TO || isReplyQueue(fields.name)) return checkQueue(queues, caller, fields.name);
  if (fields.name !== "") checkNewName("queue", fields.name);
  const name = fields.name || generatedName("amq.gen-");
  authorizeDeclare(caller, name);
  const topic = await currentTopic(queues, caller.topic);
  const { exclusive, autoDelete, arguments: table } = fields;
  // RabbitMQ writes this into its exports where no type was given, and takes it back.
  if (textOf(table.get("x-queue-type")) === "undefined") table.delete("x-queue-type");
  const wanted = {
    name,
    type: typeOf(topic, fields),
    durable: fields.durable && !exclusive,
    exclusive,
    autoDelete,
    arguments: table,
  };
  const existing =
    queueIn(topic, name) ??
    (await queues.changes.run(topic, async (tx) => {
      const found = await readQueue(tx, topic.id, name);
      if (found) return found;
      if (table.has("x-dead-letter-exchange")) authorizeRouting(caller);
      await createQueue(queues, tx, caller, topic, wanted);
      return undefined;
    }));
  if (!existing) return { queue: name, messageCount: 0, consumerCount: 0 };
  checkSameQueue(existing, wanted, caller);
  return statusOf(queues, topic.id, name, existing);
}
