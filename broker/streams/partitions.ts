import { Problem } from "../../contract/problem.ts";
import type { Right } from "../../contract/rights.ts";
import { type PartitionRef, type PartitionRow, readPartition } from "../../db/queue/streams.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { requireTopic } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";

export interface PartitionName {
  topic: string;
  partition: number;
}

export async function requireStream(queue: QueueContext, name: string): Promise<StoredTopic> {
  const topic = await requireTopic(queue, name);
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
      { field, rule: "at_most", max: nextOffset },
    );
  }
}

/** A stream holds every message of its topic, so a token that is limited to some groups may not read it. */
export function authorizeStream(actor: Actor, rights: readonly Right[], topic: string): void {
  authorize(actor, rights, topic);
  if (actor.groups)
    throw new Problem(
      "forbidden",
      "Your access is limited to some groups, so it does not cover a stream's partitions.",
    );
}
