import { LIMITS, SECOND_MS } from "../../../contract/limits.ts";
import { readMessages } from "../../../db/queue/messages.ts";
import { type PartitionRef, readEntries, readOffsetAtTime, readPartition } from "../../../db/queue/streams.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Field, FieldTable } from "../../../domain/amqp/field-table.ts";
import { integerOf, textOf } from "../../../domain/amqp/field-values.ts";
import { partitionOf, type StreamQueue } from "../../../domain/amqp/queue.ts";
import { Refusal, resourceName } from "../../../domain/amqp/refusal.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import type { ClientCaller } from "../node/caller.ts";
import type { LocalConsumer } from "../node/consumers.ts";
import type { Queues } from "../node/queues.ts";
import { ageMs } from "../topology/arguments.ts";
import { addHeader, toDelivered } from "./delivered.ts";
import type { Consumer, ConsumerTerms, Receiver } from "./receiver.ts";

async function startOffset({ db, clock }: Queues, ref: PartitionRef, wanted: Field | undefined): Promise<number> {
  const next = (await readPartition(db, ref))?.nextOffset ?? 0;
  const age = ageMs(wanted);
  const since = wanted?.type === "timestamp" ? Number(wanted.value) * SECOND_MS : age && clock.now() - age;
  if (since !== undefined) return (await readOffsetAtTime(db, ref, since)) ?? next;
  const word = textOf(wanted);
  return Math.max(integerOf(wanted) ?? (word === "first" ? 0 : next - Number(word === "last")), 0);
}

function filterOf(table: FieldTable): (message: StoredMessage) => boolean {
  const filter = table.get("x-stream-filter");
  if (!filter) return () => true;
  const values = (filter.type === "array" ? filter.value : [filter]).map(textOf);
  return ({ fields }) => {
    const value = fields?.headers?.["x-stream-filter-value"];
    return value === undefined ? table.get("x-stream-match-unfiltered")?.value === true : values.includes(value);
  };
}

/** Offsets that have been dropped or erased are passed over. `end` is the next offset that will be written. */
async function readFrom(
  view: Queryable,
  ref: PartitionRef,
  offset: number,
  count: number,
  bytes: number,
): Promise<{ end: number; found: { offset: number; message: StoredMessage | undefined }[] }> {
  const [partition, entries] = await Promise.all([readPartition(view, ref), readEntries(view, ref, offset, count)]);
  let total = 0;
  const fitting = entries.filter(({ responseBytes }, index) => {
    total += responseBytes;
    return index === 0 || total <= bytes;
  });
  const messages = await readMessages(
    view,
    fitting.map(({ messageId }) => messageId),
  );
  const found = fitting.map((entry) => ({ offset: entry.offset, message: messages.get(entry.messageId) }));
  return { end: partition?.nextOffset ?? 0, found };
}

/** A consumer of a stream queue. It reads from an offset of its own, and an answer only gives it room for more. */
export async function readStream(
  queues: Queues,
  { topic, connection }: ClientCaller,
  stream: StreamQueue,
  terms: ConsumerTerms,
  receiver: Receiver,
): Promise<Consumer> {
  const { db, engine, consumers } = queues;
  const resource = `stream ${resourceName("queue", stream.name, topic)}`;
  if (terms.prefetch === 0)
    throw new Refusal(
      "PRECONDITION_FAILED",
      `consumer prefetch count is not set for ${resource}; call basic.qos first`,
    );
  if (terms.noAck) throw new Refusal("NOT_IMPLEMENTED", `automatic acknowledgement not supported by ${resource}`);
  const ref = partitionOf(connection.topicId, stream);
  const passes = filterOf(terms.arguments);
  let offset = await startOffset(queues, ref, terms.arguments.get("x-stream-offset"));
  let isStopped = false;
  let isRunning = false;
  let endWait: (() => void) | undefined;
  const room = (): number => (isStopped || receiver.roomInBytes() === 0 ? 0 : Math.min(receiver.room(), LIMITS.batch));

  /** Resolves to whether there was anything. */
  async function sendMore(): Promise<boolean> {
    const [count, bytes] = [Math.max(room(), 1), 4 * receiver.roomInBytes()];
    const { end, found } = await db.snapshot((view) => readFrom(view, ref, offset, count, bytes));
    if (found.length === 0) offset = Math.max(offset, end);
    for (const { offset: own, message } of found) {
      if (isStopped || receiver.room() <= 0) break;
      offset = own + 1;
      if (!message || !passes(message)) continue;
      const delivered = toDelivered(message);
      addHeader(delivered, "x-stream-offset", own);
      receiver.reserve(1);
      receiver.receive(delivered);
    }
    return found.length > 0;
  }

  async function run(): Promise<void> {
    isRunning = true;
    while (room() > 0) {
      const reading = queues
        .persist(topic, sendMore)
        .catch((error: unknown) => void queues.troubles.refuse(error, topic));
      consumers.reads.add(reading);
      const gotSome = await reading.finally(() => consumers.reads.delete(reading));
      if (gotSome === undefined) await new Promise((resolve) => setTimeout(resolve, SECOND_MS));
      else if (!gotSome && !isStopped) {
        const arrived = await engine.streamWaiters.wait(ref, offset, LIMITS.waitMs, (listener) => {
          endWait = listener;
        });
        if (!arrived && engine.streamWaiters.isClosed) break;
      }
    }
    isRunning = false;
  }

  const stop = async (): Promise<void> => {
    isStopped = true;
    endWait?.();
    consumers.delete(topic, local);
  };
  const local: LocalConsumer = {
    connection,
    existsIn: ({ topology }) => topology.streams.get(stream.name)?.partition === stream.partition,
    queueDeleted: () => void stop().then(() => receiver.queueDeleted()),
  };
  consumers.add(topic, local);
  return { queue: stream.name, wake: () => isRunning || void run(), stop, remove: stop };
}
