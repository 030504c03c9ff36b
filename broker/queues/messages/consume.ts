import { insertQueueConsumer, readConsumerSummaries } from "../../../db/amqp/consumers.ts";
import type { Transaction } from "../../../db/session.ts";
import { integerOf } from "../../../domain/amqp/field-values.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { authorize } from "../../access/actor.ts";
import type { CachedTopic } from "../../engine/catalog/cache.ts";
import type { Granted } from "../../engine/claims/terms.ts";
import { Subscription } from "../../engine/waiting/subscription.ts";
import type { ClientCaller } from "../node/caller.ts";
import type { LocalConsumer } from "../node/consumers.ts";
import { endHolding } from "../node/holdings.ts";
import { LEASE_MS } from "../node/leases.ts";
import type { Queues } from "../node/queues.ts";
import { CONSUMER_ARGUMENTS, checkArguments } from "../topology/arguments.ts";
import { createQueue } from "../topology/create.ts";
import { accessible, definitionOf, type FoundQueue, readQueue } from "../topology/find.ts";
import { DIRECT_REPLY_TO, generatedName } from "../topology/names.ts";
import { deliver } from "./delivered.ts";
import type { Consumer, ConsumerTerms, Receiver } from "./receiver.ts";
import { readStream } from "./stream-reader.ts";

interface Place {
  id: number;
  /** Another is the queue's single active consumer. */
  onStandby: boolean;
}

/** Replies go to a queue like any other, so they cross nodes and can be searched. It ends with its consumer. */
function createReplyQueue(
  queues: Queues,
  tx: Transaction,
  caller: ClientCaller,
  topic: CachedTopic,
): Promise<FoundQueue> {
  const fields = { type: "classic", durable: false, exclusive: true, autoDelete: true, arguments: new Map() } as const;
  return createQueue(queues, tx, caller, topic, { name: generatedName(`${DIRECT_REPLY_TO}.`), ...fields });
}

async function takePlace(
  tx: Transaction,
  { connection }: ClientCaller,
  group: StoredGroup,
  terms: ConsumerTerms,
): Promise<Place> {
  // As in RabbitMQ, a quorum queue takes no notice of it.
  const exclusive = terms.exclusive && group.queue?.type !== "quorum";
  const others = (await readConsumerSummaries(tx, [group.id])).get(group.id);
  const isSingle = group.queue?.rules.singleActiveConsumer ?? false;
  if ((others && (others.exclusive || exclusive)) || (isSingle && exclusive)) {
    throw new Refusal("ACCESS_REFUSED", `${resourceName("queue", group.name, group.topicName)} in exclusive use`);
  }
  connection.mayHold = true;
  const id = await insertQueueConsumer(
    tx,
    group.id,
    { nodeId: connection.nodeId, connectionId: connection.id },
    { exclusive, prefetch: terms.noAck ? 0 : terms.prefetch },
  );
  return { id, onStandby: isSingle && others !== undefined };
}

function subscribe(
  queues: Queues,
  { topic, connection }: ClientCaller,
  group: StoredGroup,
  place: Place,
  terms: ConsumerTerms,
  receiver: Receiver,
): Consumer {
  const { engine, leases, consumers } = queues;
  const { consumer, version } = connection;
  const receive = (granted: readonly Granted[]): void => {
    for (const one of granted) receiver.receive(deliver(leases, group, one, terms.noAck));
  };
  const subscription = new Subscription(
    { leaseMs: LEASE_MS, consumer, version, autoAck: terms.noAck },
    integerOf(terms.arguments.get("x-priority")) ?? 0,
    { ...receiver, receive },
    (waiting) => engine.waiters.join(waiting, group),
  );
  const local: LocalConsumer = {
    connection,
    group,
    existsIn: ({ groups }) => groups.get(group.name)?.id === group.id,
    queueDeleted: () => void subscription.stop().then(() => receiver.queueDeleted()),
    standby: place.onStandby ? { id: place.id, activate: () => subscription.wake() } : undefined,
  };
  consumers.add(topic, local);
  engine.consumerLog.notePull(group, connection);
  return {
    queue: group.name,
    wake: () => local.standby || subscription.wake(),
    stop: () => subscription.stop(),
    async remove(): Promise<void> {
      await subscription.stop();
      consumers.delete(topic, local);
      await queues.persist(topic, async () => {
        await endHolding(queues, group, place.id);
        if (group.queue?.rules.singleActiveConsumer) await consumers.activateOldest();
      });
    },
  };
}

/** The consumer gets nothing before its `wake`. */
export async function addConsumer(
  queues: Queues,
  caller: ClientCaller,
  terms: ConsumerTerms,
  receiver: Receiver,
): Promise<Consumer> {
  const { queue: name } = terms;
  const isForReplies = name === DIRECT_REPLY_TO;
  authorize(caller.actor, "consume", caller.topic, isForReplies ? undefined : name);
  if (!terms.noAck) await queues.connections.ensureSaved(caller);
  const topic = await queues.engine.catalog.topic(caller.topic, false);
  const { found, place } = await queues.changes.run(topic, async (tx) => {
    const existing = isForReplies ? undefined : accessible(await readQueue(tx, topic.id, name), name, caller);
    const type = (existing && definitionOf(existing)?.type) ?? "classic";
    checkArguments(CONSUMER_ARGUMENTS, resourceName("queue", name, topic.name), type, terms.arguments);
    const found = existing ?? (await createReplyQueue(queues, tx, caller, topic));
    return { found, place: found.group && (await takePlace(tx, caller, found.group, terms)) };
  });
  if (found.stream) return readStream(queues, caller, found.stream, terms, receiver);
  return subscribe(queues, caller, found.group, place as Place, terms, receiver);
}
