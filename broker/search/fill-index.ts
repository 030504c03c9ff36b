import type { SearchFieldProgress } from "../../contract/topics.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { readIdsBelow, readPublishTime } from "../../db/insight/find-messages.ts";
import { readTopicsById } from "../../db/queue/catalog.ts";
import { readMessages } from "../../db/queue/messages.ts";
import { lockMessages } from "../../db/queue/topic-messages.ts";
import {
  deleteField,
  type IndexedField,
  readIndexedFields,
  readUnfinishedTopicIds,
  saveProgress,
  tryLockFields,
} from "../../db/search/fields.ts";
import { deleteValues, insertValues } from "../../db/search/values.ts";
import type { Transaction } from "../../db/session.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { readableScope } from "../insight/scope.ts";
import { withinBytes } from "./content/matching.ts";
import { valuesToIndex } from "./content/value-index.ts";

/** Few enough that a publish or a pull on this node waits for milliseconds. */
const MESSAGES_AT_ONCE = 500;
const BYTES_AT_ONCE = 1 << 20;
const ROWS_AT_ONCE = 2000;

/** Indexes the next older messages, for the fields that have come least far. */
async function fill(tx: Transaction, topicId: number, unfilled: readonly IndexedField[]): Promise<void> {
  const below = Math.max(...unfilled.map(({ indexedFrom }) => indexedFrom ?? 0));
  const fields = unfilled.filter(({ indexedFrom }) => indexedFrom === below);
  const ids = await readIdsBelow(tx, topicId, below, MESSAGES_AT_ONCE);
  // Locked, so that a message which is deleted meanwhile leaves no value behind.
  const heads = ids.length > 0 ? (await lockMessages(tx, ids.toReversed())).reverse() : [];
  const [some = []] = withinBytes(heads, BYTES_AT_ONCE);
  const messages = await readMessages(
    tx,
    some.map(({ id }) => id),
  );
  const names = fields.map(({ field }) => field);
  insertValues(
    tx,
    [...messages.values()].flatMap((message) => valuesToIndex(message, names)),
  );
  const indexedFrom = some.at(-1)?.id ?? ids.at(-1) ?? 0;
  for (const field of fields) saveProgress(tx, { ...field, indexedFrom });
}

async function stepTopic(tx: Transaction, topicId: number): Promise<boolean> {
  const fields = await tryLockFields(tx, topicId);
  const [topic] = await readTopicsById(tx, [topicId]);
  const unwanted = fields.find(({ indexedFrom }) => indexedFrom === null || !topic?.live);
  if (unwanted) {
    if ((await deleteValues(tx, unwanted, ROWS_AT_ONCE)) < ROWS_AT_ONCE) deleteField(tx, unwanted);
    return true;
  }
  const unfilled = fields.filter(({ indexedFrom }) => indexedFrom !== 0);
  if (unfilled.length > 0) await fill(tx, topicId, unfilled);
  return unfilled.length > 0;
}

/** Brings the index in line with the topics' `searchFields`, newest messages first. Resolves to true if there is more. */
export async function fillIndex({ db }: Ground): Promise<boolean> {
  let more = false;
  for (const topicId of await readUnfinishedTopicIds(db))
    more = (await db.transaction((tx) => stepTopic(tx, topicId))) || more;
  return more;
}

export async function listSearchFields(
  ground: Ground,
  actor: Actor,
  topic: string,
): Promise<{ fields: SearchFieldProgress[] }> {
  const { topicIds } = await readableScope(ground, actor, { topic });
  const fields = (await readIndexedFields(ground.db, topicIds)).map(async ({ field, indexedFrom }) => ({
    field,
    complete: indexedFrom === 0,
    indexedBackTo: isoTimeOrNull(indexedFrom === 0 ? null : await readPublishTime(ground.db, indexedFrom)),
  }));
  return { fields: await Promise.all(fields) };
}
