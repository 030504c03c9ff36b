import CRC32 from "crc-32";
import { appendEntries, lockPartitions, type PartitionRow, type StreamEntry } from "../../../db/queue/streams.ts";
import type { StoredTopic } from "../../../domain/catalog.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import { StaleTopics } from "../catalog/verify.ts";
import type { Transition } from "../deliveries/transition.ts";
import { partitionName } from "./waiters.ts";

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
    const locked = await lockPartitions(t.tx, [
      ...new Map(chosen.map(({ ref }) => [partitionName(ref), ref])).values(),
    ]);
    const rows = new Map<string, PartitionRow>(locked.map((row) => [partitionName(row), row]));
    const placed = chosen.map(({ ref, topic, message }) => {
      const row = rows.get(partitionName(ref));
      if (!row) throw new StaleTopics([topic.name]);
      const offset = row.nextOffset++;
      row.bytes += message.size;
      row.lastAt = Math.max(row.lastAt, message.publishedAt);
      message.fields = { ...message.fields, partition: ref.partition, offset };
      return { ref, offset, at: row.lastAt, message };
    });
    return () => {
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
