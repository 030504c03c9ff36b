import CRC32 from "crc-32";
import {
  appendEntries,
  lockPartitions,
  type PartitionRef,
  type PartitionRow,
  type StreamEntry,
} from "../../../db/queue/streams.ts";
import { partitionOf, type StreamQueue } from "../../../domain/amqp/queue.ts";
import type { StoredTopic } from "../../../domain/catalog.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import { StaleTopics } from "../catalog/verify.ts";
import type { Transition } from "../deliveries/transition.ts";
import { partitionName } from "./waiters.ts";

interface Append {
  ref: PartitionRef;
  topic: StoredTopic;
  message: StoredMessage;
}

/** Gives each its offset. Call `write` once the messages have their ids. */
async function takeOffsets(t: Transition, appends: readonly Append[]): Promise<{ offsets: number[]; write(): void }> {
  const locked = await lockPartitions(t.tx, [...new Map(appends.map(({ ref }) => [partitionName(ref), ref])).values()]);
  const rows = new Map<string, PartitionRow>(locked.map((row) => [partitionName(row), row]));
  const placed = appends.map(({ ref, topic, message }) => {
    const row = rows.get(partitionName(ref));
    if (!row) throw new StaleTopics([topic.name]);
    row.bytes += message.size;
    row.lastAt = Math.max(row.lastAt, message.publishedAt);
    return { ref, offset: row.nextOffset++, at: row.lastAt, message };
  });
  const write = (): void => {
    const entries = placed.map(
      ({ ref, offset, at, message: { id, size, responseBytes } }): StreamEntry => ({
        ...ref,
        offset,
        at,
        messageId: id,
        size,
        responseBytes,
      }),
    );
    appendEntries(t.tx, locked, entries);
    t.committed.partitions.push(...locked);
  };
  return { offsets: placed.map(({ offset }) => offset), write };
}

/** Appends messages to the stream queues that they were routed to. Call what it returns once they have their ids. */
export async function assignQueueOffsets(
  t: Transition,
  queued: readonly { topic: StoredTopic; message: StoredMessage; item: { streams?: StreamQueue[] } }[],
): Promise<() => void> {
  const appends = queued.flatMap(({ topic, message, item }) =>
    (item.streams ?? []).map((stream) => ({ ref: partitionOf(topic.id, stream), topic, message })),
  );
  return (await takeOffsets(t, appends)).write;
}

/** Numbers the messages of streams. */
export class StreamAppender {
  /** For each topic, the partition that its next message without a key goes to. */
  private readonly nextPartitions = new Map<number, number>();

  /** Gives each message its partition and offset. Call what it returns once the messages have their ids. */
  async assignOffsets(
    t: Transition,
    streamed: readonly { topic: StoredTopic; message: StoredMessage }[],
  ): Promise<() => void> {
    const chosen = streamed.map(({ topic, message }) => ({
      ref: { topicId: topic.id, partition: this.choosePartition(topic, message) },
      topic,
      message,
    }));
    const { offsets, write } = await takeOffsets(t, chosen);
    for (const [index, { ref, message }] of chosen.entries()) {
      message.fields = { ...message.fields, partition: ref.partition, offset: offsets[index] };
    }
    return write;
  }

  private choosePartition(topic: StoredTopic, { fields, key }: StoredMessage): number {
    const partitions = topic.settings.stream?.partitions ?? 1;
    const by = fields?.orderKey ?? key;
    if (by !== null) return (CRC32.buf(Buffer.from(by)) >>> 0) % partitions;
    const partition = (this.nextPartitions.get(topic.id) ?? 0) % partitions;
    this.nextPartitions.set(topic.id, partition + 1);
    return partition;
  }
}
