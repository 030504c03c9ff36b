import { Problem } from "../../../contract/problem.ts";
import type { Partition, Reader } from "../../../contract/streams.ts";
import { isoTime } from "../../../contract/values.ts";
import {
  deleteReader,
  type PartitionRow,
  type ReaderRow,
  readPartitions,
  readReader,
  readReaders,
  saveReader,
} from "../../../db/queue/streams.ts";
import { type Actor, authorize } from "../../access/actor.ts";
import { audit } from "../../access/audit.ts";
import type { Broker } from "../../broker.ts";
import { type PartitionName, refusePastEnd, requirePartition, requireStream } from "./partitions.ts";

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

async function partitionOf(broker: Broker, { topic, partition }: PartitionName): Promise<PartitionRow> {
  return requirePartition(broker.db, { topicId: (await requireStream(broker, topic)).id, partition });
}

export async function listPartitions(broker: Broker, actor: Actor, topic: string): Promise<Partition[]> {
  authorize(actor, ["consume", "read"], topic);
  const { id } = await requireStream(broker, topic);
  const readers = await readReaders(broker.db, id);
  return (await readPartitions(broker.db, [id])).map((row) => ({
    partition: row.partition,
    firstOffset: String(row.firstOffset),
    nextOffset: String(row.nextOffset),
    bytes: row.bytes,
    readers: readers.filter(({ partition }) => partition === row.partition).map((reader) => present(reader, row)),
  }));
}

export async function getReader(broker: Broker, actor: Actor, target: ReaderName): Promise<Reader> {
  authorize(actor, ["consume", "read"], target.topic);
  const row = await partitionOf(broker, target);
  const reader = await readReader(broker.db, row, target.name);
  if (!reader) throw readerNotFound(target);
  return present(reader, row);
}

export async function putReader(broker: Broker, actor: Actor, target: ReaderName, offset: number): Promise<Reader> {
  authorize(actor, ["consume", "operate"], target.topic);
  const row = await partitionOf(broker, target);
  refusePastEnd("offset", offset, row);
  const reader = {
    topicId: row.topicId,
    partition: row.partition,
    name: target.name,
    offset,
    updatedAt: broker.clock.now(),
  };
  await saveReader(broker.db, reader);
  return present(reader, row);
}

export async function forgetReader(broker: Broker, actor: Actor, target: ReaderName): Promise<void> {
  authorize(actor, "operate", target.topic);
  const row = await partitionOf(broker, target);
  await broker.db.transaction(async (tx) => {
    if (!(await deleteReader(tx, row, target.name))) throw readerNotFound(target);
    audit(broker, tx, actor, {
      action: "reader.delete",
      topic: target.topic,
      target: target.name,
      detail: { partition: row.partition },
    });
  });
}
