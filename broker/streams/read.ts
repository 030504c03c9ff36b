import type { Message } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import type { StreamRead } from "../../contract/streams.ts";
import { readMessages } from "../../db/queue/messages.ts";
import { type PartitionRef, type PartitionRow, readEntries, readOffsetAtTime } from "../../db/queue/streams.ts";
import type { Queryable } from "../../db/session.ts";
import { type Actor, holds } from "../access/actor.ts";
import { requireTopic, topicNotFound } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";
import { presentMessage } from "../engine/messages/present.ts";
import { countFitting } from "../engine/messages/response-size.ts";
import { authorizeStream, type PartitionName, refusePastEnd, requirePartition, requireStream } from "./partitions.ts";

interface Page {
  messages: Message[];
  nextOffset: string;
}

async function startOf(view: Queryable, row: PartitionRow, from: StreamRead["from"]): Promise<number> {
  if (from === "earliest") return row.firstOffset;
  if (from === "latest") return row.nextOffset;
  if ("at" in from) return (await readOffsetAtTime(view, row, from.at)) ?? row.nextOffset;
  refusePastEnd("from", from.offset, row);
  if (from.offset >= row.firstOffset) return from.offset;
  const detail = `Retention has removed offset ${from.offset}. The first one left is ${row.firstOffset}.`;
  throw new Problem("offset_removed", detail, { firstOffset: String(row.firstOffset) });
}

function readPage(
  queue: QueueContext,
  topic: string,
  ref: PartitionRef,
  from: StreamRead["from"],
  max: number,
  withBodies: boolean,
): Promise<Page> {
  return queue.db.snapshot(async (view) => {
    const row = await requirePartition(view, ref);
    const start = await startOf(view, row, from);
    const entries = start < row.nextOffset ? await readEntries(view, ref, start, max) : [];
    const fitting = entries.slice(0, countFitting(entries));
    const ids = fitting.map(({ messageId }) => messageId);
    const stored = await readMessages(view, ids);
    const messages = ids.map((id) => {
      const message = stored.get(id);
      if (!message) throw new Error(`Message ${id} has an offset but no row`);
      return presentMessage(topic, withBodies ? message : { ...message, body: undefined });
    });
    // Erased offsets are passed over, those at the end too.
    const last = fitting.length < max && fitting.length === entries.length ? undefined : fitting.at(-1);
    return { messages, nextOffset: String(last ? last.offset + 1 : row.nextOffset) };
  });
}

export async function readStream(
  queue: QueueContext,
  actor: Actor,
  { topic, partition }: PartitionName,
  { from, max, waitMs }: StreamRead,
  onHangUp?: (listener: () => void) => void,
): Promise<Page> {
  authorizeStream(actor, ["consume", "read"], topic);
  const withBodies = actor.seesBodies || holds(actor, "consume");
  const ref = { topicId: (await requireStream(queue, topic)).id, partition };
  const page = await readPage(queue, topic, ref, from, max, withBodies);
  if (page.messages.length > 0 || waitMs === 0) return page;
  const offset = Number(page.nextOffset);
  const arrived = await queue.engine.streamWaiters.wait(ref, offset, waitMs, onHangUp);
  if (arrived) return readPage(queue, topic, ref, { offset }, max, withBodies);
  // If it was deleted and made again meanwhile, the reader's offset means nothing in the new one.
  if ((await requireTopic(queue, topic)).id !== ref.topicId) throw topicNotFound(topic);
  return page;
}
