import CRC32 from "crc-32";
import { appendEntries, lockPartitions, type PartitionRow, type StreamEntry } from "../../../db/queue/streams.ts";
import type { StoredMessage } from "../../../domain/message.ts";
import { perBroker } from "../../per-broker.ts";
import { type CachedTopic, StaleCatalog } from "../catalog/cache.ts";
import type { Transition } from "../deliveries/transition.ts";
import { partitionName, streamWaitersOf } from "./waiters.ts";

const turnsOf = perBroker(() => new Map<number, number>());

function choosePartition(t: Transition, topic: CachedTopic, { fields, key }: StoredMessage): number {
  const partitions = topic.settings.stream?.partitions ?? 1;
  const by = fields?.orderKey ?? key;
  if (by !== null) return (CRC32.buf(Buffer.from(by)) >>> 0) % partitions;
  const turns = turnsOf(t.broker);
  const turn = (turns.get(topic.id) ?? 0) % partitions;
  turns.set(topic.id, turn + 1);
  return turn;
}

/** Gives each message its partition and offset. Call what it returns once the messages have their ids. */
export async function assignOffsets(
  t: Transition,
  streamed: readonly { topic: CachedTopic; message: StoredMessage }[],
): Promise<() => void> {
  const chosen = streamed.map(({ topic, message }) => ({
    topicId: topic.id,
    partition: choosePartition(t, topic, message),
    message,
  }));
  const locked = await lockPartitions(t.tx, [...new Map(chosen.map((ref) => [partitionName(ref), ref])).values()]);
  const rows = new Map<string, PartitionRow>(locked.map((row) => [partitionName(row), row]));
  const placed = chosen.map(({ message, ...ref }) => {
    const row = rows.get(partitionName(ref));
    if (!row) throw new StaleCatalog();
    const offset = row.nextOffset++;
    row.bytes += message.size;
    row.lastAt = Math.max(row.lastAt, message.publishedAt);
    message.fields = { ...message.fields, partition: ref.partition, offset };
    return { ref, offset, at: row.lastAt, message };
  });
  return () => {
    const toEntry = ({
      ref,
      offset,
      at,
      message: { id, size, responseBytes },
    }: (typeof placed)[number]): StreamEntry => ({
      ...ref,
      offset,
      at,
      messageId: id,
      size,
      responseBytes,
    });
    appendEntries(t.tx, locked, placed.map(toEntry));
    t.afterCommit(() => streamWaitersOf(t.broker).wake(locked));
  };
}
