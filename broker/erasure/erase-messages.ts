import { SCHEDULE_HEADERS } from "../../contract/links.ts";
import { noteCausesOf } from "../../db/erasure/causes.ts";
import { addFound, markErased, readUnerasedIds } from "../../db/erasure/found-messages.ts";
import { deleteLinks } from "../../db/erasure/message-places.ts";
import { emptyEntries } from "../../db/erasure/stream-entries.ts";
import { readLastId, readPublishTime } from "../../db/insight/find-messages.ts";
import { readMessageHeads, releaseMessages } from "../../db/queue/messages.ts";
import { unlist } from "../../db/queue/unheld.ts";
import type { IdRange } from "../../db/queue/windows.ts";
import type { MessageHead } from "../../domain/message.ts";
import { linkOf } from "../search/links.ts";
import { originOf, readChildren } from "./copies.ts";
import { countMessages } from "./counts.ts";
import { inBatches, type Locked, lockReferences } from "./references.ts";
import { Search } from "./search.ts";
import { type Stage, type Step, WAIT } from "./stage.ts";

const MESSAGES_PER_STEP = 250;
const LINKS_PER_STEP = 1000;

async function deleteMessages({ t, erased, sought }: Step, { messages, deliveries, entries }: Locked): Promise<void> {
  const { tx } = t;
  const ids = messages.map(({ id }) => id);
  noteCausesOf(tx, sought.erasureId, ids);
  for (const delivery of deliveries) t.move(delivery, null);
  emptyEntries(tx, entries);
  const referenced = new Set([...deliveries, ...entries].map(({ messageId }) => messageId));
  const unrouted = messages.filter(({ id }) => !referenced.has(id));
  unlist(tx, messages);
  await releaseMessages(tx, [...entries.map(({ messageId }) => messageId), ...unrouted.map(({ id }) => id)]);
  deleteLinks(
    tx,
    messages.flatMap((message) => {
      const link = linkOf(message);
      return link ? { parentId: link.parentId, messageId: message.id } : [];
    }),
  );
  markErased(tx, sought.erasureId, ids);
  await countMessages(tx, erased, messages, deliveries);
}

/** Erases some of these messages, and adds their copies to those found. Returns whether it got anywhere. */
async function eraseSome(step: Step, ids: readonly number[]): Promise<boolean> {
  const { t, sought } = step;
  const heads = await readMessageHeads(t.tx, ids);
  const gone = ids.filter((id) => !heads.has(id));
  markErased(t.tx, sought.erasureId, gone);
  const [batch] = await inBatches(
    t.tx,
    ids.flatMap((id) => heads.get(id) ?? []),
  );
  const locked = batch && (await lockReferences(t, batch));
  if (!locked?.messages.length) return gone.length > 0;
  // Only now: until its deliveries were locked, one of them could still be dead-lettered.
  const { links, copies } = await readChildren(t.tx, locked.messages, LINKS_PER_STEP);
  addFound(t.tx, sought.erasureId, copies);
  deleteLinks(t.tx, links);
  if (links.length < LINKS_PER_STEP) await deleteMessages(step, locked);
  return true;
}

/** Erases what has been found, and searches on when that is done. `range` is what is left to search. */
async function searchAndErase(step: Step, range: IdRange, keep: (head: MessageHead) => boolean): ReturnType<Stage> {
  const { t, work, sought } = step;
  const ids = await readUnerasedIds(t.tx, sought.erasureId, MESSAGES_PER_STEP);
  if (ids.length > 0) return (await eraseSome(step, ids)) ? [range.high] : WAIT;
  if (range.high < range.low) return null;
  const { messages, high } = await (await Search.open(t.tx, work.subject)).step(range);
  addFound(t.tx, sought.erasureId, messages.filter(keep));
  work.searchedBackTo = high === null ? null : await readPublishTime(t.tx, high);
  return [high ?? range.low - 1];
}

/** The messages that were there when the erasure was asked for, and their copies. */
export const eraseMessages: Stage = (step, [high = step.work.lastId]) =>
  searchAndErase(step, { low: 1, high: Number(high) }, () => true);

/**
 * What was published since then stays, but for the last ticks of a schedule, and copies of earlier messages. No link
 * leads to a copy whose original was deleted meanwhile.
 */
export const eraseLateCopies: Stage = async (step, [high]) => {
  const { lastId } = step.work;
  const isLate = (head: MessageHead): boolean =>
    (originOf(head)?.parentId ?? Number.POSITIVE_INFINITY) <= lastId ||
    head.fields?.headers?.[SCHEDULE_HEADERS.name] !== undefined;
  return searchAndErase(step, { low: lastId + 1, high: Number(high ?? (await readLastId(step.t.tx))) }, isLate);
};
