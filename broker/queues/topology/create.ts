import type { QueueType } from "../../../contract/amqp.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { insertExclusiveQueue } from "../../../db/amqp/consumers.ts";
import { recountQueueBytes } from "../../../db/amqp/queue-bytes.ts";
import { createQueuePartition } from "../../../db/amqp/stream-queues.ts";
import { putEntry, readEntries } from "../../../db/amqp/topology.ts";
import { insertGroup, readTopicsById } from "../../../db/queue/catalog.ts";
import { nextRevision } from "../../../db/queue/revisions.ts";
import type { Transaction } from "../../../db/session.ts";
import { argumentsToJson } from "../../../domain/amqp/arguments-json.ts";
import { type FieldTable, packTable } from "../../../domain/amqp/field-table.ts";
import { partitionOf, type QueueDefinition } from "../../../domain/amqp/queue.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import { audit } from "../../access/audit.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import { topicNotFound } from "../../engine/catalog/lookup.ts";
import type { Ground } from "../../ground/ground.ts";
import { refuseIfFull } from "../../topics/put-group.ts";
import type { Caller } from "../node/caller.ts";
import { checkArguments, invalidArgument, QUEUE_ARGUMENTS } from "./arguments.ts";
import { checkIsText } from "./equivalence.ts";
import type { FoundQueue } from "./find.ts";
import { policiesFor, QUEUE_DEFAULTS, queueRules } from "./rules.ts";

/** The cache is never further behind than this, so the groups need counting only near the limit. */
const UNSEEN_GROUPS = 2000;

export interface NewQueue {
  name: string;
  type: QueueType;
  durable: boolean;
  exclusive: boolean;
  autoDelete: boolean;
  arguments: FieldTable;
}

function check({ name, type, durable, exclusive, autoDelete, arguments: table }: NewQueue, topic: string): void {
  const resource = resourceName("queue", name, topic);
  checkIsText(resource, "x-dead-letter-exchange", table);
  checkArguments(QUEUE_ARGUMENTS, resource, type, table);
  if (table.has("x-dead-letter-routing-key") && !table.has("x-dead-letter-exchange")) {
    throw invalidArgument(resource, "x-dead-letter-routing-key", ": it needs x-dead-letter-exchange too");
  }
  const property = (autoDelete && "auto-delete") || (exclusive && "exclusive-owner") || (!durable && "non-durable");
  if (type === "classic" || !property) return;
  throw new Refusal(
    "PRECONDITION_FAILED",
    `invalid property '${property}' for ${resource}; only a classic queue may have it`,
  );
}

/** For a change of `TopologyChanges`, which has found the name free. */
export async function createQueue(
  ground: Ground,
  tx: Transaction,
  caller: Caller,
  topic: CachedTopic,
  fields: NewQueue,
): Promise<FoundQueue> {
  const { name, type, durable, exclusive, autoDelete, arguments: table } = fields;
  const { actor, connection } = caller;
  check(fields, topic.name);
  const [policies, [stored]] = await Promise.all([readEntries(tx, topic.id, "policy"), readTopicsById(tx, [topic.id])]);
  if (!stored?.live) throw topicNotFound(topic.name);
  if (topic.groups.size > LIMITS.groupsPerTopic - UNSEEN_GROUPS) await refuseIfFull(tx, topic);
  if (type === "stream" && topic.topology.streams.size >= LIMITS.streamQueuesPerTopic) {
    throw new Refusal(
      "PRECONDITION_FAILED",
      `"${topic.name}" is at the limit of ${LIMITS.streamQueuesPerTopic} stream queues; delete one first`,
    );
  }
  const { settings, rules } = queueRules(type, table, policiesFor(policies, type, [name])[0]);
  const isTemporary = exclusive || autoDelete || name.startsWith("amq.") || table.has("x-expires");
  const owner = (exclusive && connection?.id) || null;
  const temporaryFor = isTemporary ? actor.name : null;
  const queue: QueueDefinition = { type, durable, autoDelete, arguments: packTable(table), owner, temporaryFor, rules };
  // Temporary queues come and go all day, and would fill the log.
  if (!isTemporary) {
    const detail = { type, arguments: argumentsToJson(table) };
    audit(ground, tx, actor, {
      action: type === "stream" ? "stream.create" : "group.create",
      topic: topic.name,
      target: name,
      detail,
    });
  }
  if (type === "stream") {
    const stream = { ...queue, name, partition: await nextRevision(tx, topic.id) };
    createQueuePartition(tx, partitionOf(topic.id, stream));
    await putEntry(tx, topic.id, "stream", name, stream);
    return { stream };
  }
  const group = await insertGroup(tx, {
    topicId: topic.id,
    topicName: topic.name,
    name,
    live: 1,
    settings: { ...QUEUE_DEFAULTS, ...settings },
    startsFrom: "latest",
    backfill: null,
    expiresAfterMs: settings.expiresAfterMs,
    createdAt: ground.clock.now(),
    deletedAt: null,
    pausedUntil: null,
    breakerOpenedAt: null,
    queue,
  });
  if (rules.maxBytes !== null) await recountQueueBytes(tx, group.id);
  if (connection && owner) {
    connection.mayHold = true;
    insertExclusiveQueue(tx, group.id, { nodeId: connection.nodeId, connectionId: owner });
  }
  return { group };
}
