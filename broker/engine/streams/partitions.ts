import { Problem } from "../../../contract/problem.ts";
import { type PartitionRef, type PartitionRow, readPartition } from "../../../db/queue/streams.ts";
import type { Queryable } from "../../../db/session.ts";
import type { StoredTopic } from "../../../domain/catalog.ts";
import type { Broker } from "../../broker.ts";
import { requireTopic } from "../catalog/lookup.ts";

export interface PartitionName {
  topic: string;
  partition: number;
}

export async function requireStream(broker: Broker, name: string): Promise<StoredTopic> {
  const topic = await requireTopic(broker, name);
  if (topic.settings.stream) return topic;
  throw new Problem("not_a_stream", `"${name}" is not a stream. Set "stream" on a topic while it is empty.`);
}

export async function requirePartition(db: Queryable, ref: PartitionRef): Promise<PartitionRow> {
  const row = await readPartition(db, ref);
  if (!row)
    throw new Problem("not_found", `The stream has no partition ${ref.partition}. Partitions are numbered from 0.`);
  return row;
}

/** A reader that began there would skip what comes before it. */
export function refusePastEnd(field: string, offset: number, { nextOffset }: PartitionRow): void {
  if (offset > nextOffset) {
    throw new Problem(
      "invalid_request",
      `"${field}" is past the end of the partition, whose next offset is ${nextOffset}.`,
    );
  }
}
