import { Problem } from "../../contract/problem.ts";
import type { Partition, Reader } from "../../contract/streams.ts";
import { isoTime } from "../../contract/values.ts";
import {
  deleteReader,
  type PartitionRow,
  type ReaderRow,
  readPartitions,
  readReader,
  readReaders,
  saveReader,
} from "../../db/queue/streams.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import type { QueueContext } from "../engine/engine.ts";
import { authorizeStream, type PartitionName, refusePastEnd, requirePartition, requireStream } from "./partitions.ts";

interface ReaderName extends PartitionName {
  name: string;
}

function present({ name, partition, offset, updatedAt }: ReaderRow, { nextOffset }: PartitionRow): Reader {
  return {
    name,
    partition,
    offset: String(offset),
    lag: Math.max(0, nextOffset - offset),
    updatedAt: isoTime(updatedAt),
  };
}

function readerNotFound({ name, partition }: ReaderName): Problem {
  return new Problem(
    "not_found",
    `No reader "${name}" has kept a place in partition ${partition}. PUT an offset to start one.`,
  );
}

async function partitionOf(queue: QueueContext, { topic, partition }: PartitionName): Promise<PartitionRow> {
  return requirePartition(queue.db, { topicId: (await requireStream(queue, topic)).id, partition });
}

export async function listPartitions(queue: QueueContext, actor: Actor, topic: string): Promise<Partition[]> {
  authorizeStream(actor, ["consume", "read"], topic);
  const { id } = await requireStream(queue, topic);
  const readers = await readReaders(queue.db, id);
  return (await readPartitions(queue.db, [id])).map((row) => ({
    partition: row.partition,
    firstOffset: String(row.firstOffset),
    nextOffset: String(row.nextOffset),
    bytes: row.bytes,
    readers: readers.filter(({ partition }) => partition === row.partition).map((reader) => present(reader, row)),
  }));
}

export async function getReader(queue: QueueContext, actor: Actor, target: ReaderName): Promise<Reader> {
  authorizeStream(actor, ["consume", "read"], target.topic);
  const row = await partitionOf(queue, target);
  const reader = await readReader(queue.db, row, target.name);
  if (!reader) throw readerNotFound(target);
  return present(reader, row);
}

export async function putReader(
  queue: QueueContext,
  actor: Actor,
  target: ReaderName,
  offset: number,
): Promise<Reader> {
  authorizeStream(actor, ["consume", "operate"], target.topic);
  const row = await partitionOf(queue, target);
  refusePastEnd("offset", offset, row);
  const reader = {
    topicId: row.topicId,
    partition: row.partition,
    name: target.name,
    offset,
    updatedAt: queue.clock.now(),
  };
  await saveReader(queue.db, reader);
  return present(reader, row);
}

export async function forgetReader(queue: QueueContext, actor: Actor, target: ReaderName): Promise<void> {
  authorize(actor, "operate", target.topic);
  const row = await partitionOf(queue, target);
  await queue.db.transaction(async (tx) => {
    if (!(await deleteReader(tx, row, target.name))) throw readerNotFound(target);
    audit(queue, tx, actor, {
      action: "reader.delete",
      topic: target.topic,
      target: target.name,
      detail: { partition: row.partition },
    });
  });
}
