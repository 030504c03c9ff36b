import { measureRange, readMessagesWithClues } from "../../../db/insight/find-messages.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { IdRange } from "../../../db/queue/windows.ts";
import { readIndexedFields } from "../../../db/search/fields.ts";
import { readMessagesWithValue } from "../../../db/search/values.ts";
import type { Queryable } from "../../../db/session.ts";
import type { MessageRef } from "../../../domain/message.ts";
import { type ContentFilter, cluesOf, whichMatch, withinBytes } from "./matching.ts";
import { indexKeysOf } from "./value-index.ts";

const FIRST_SCAN = 2000;
const LONGEST_SCAN = 20_000;
const MOST_SCANNED_BYTES = 16 << 20;
export const MOST_READ_BYTES = 4 << 20;
const MOST_CANDIDATES = 2000;

/** All the messages that match from the last step down to the id `low`, highest first. */
export interface ContentStep {
  messages: MessageRef[];
  low: number;
}

/** For each topic that indexes the field, the id from which the index is complete. */
export async function readIndexStarts(
  view: Queryable,
  topicIds: readonly number[],
  field?: string,
): Promise<Map<number, number>> {
  const fields = field === undefined ? [] : await readIndexedFields(view, topicIds);
  return new Map(fields.filter((one) => one.field === field).map(({ topicId, indexedFrom }) => [topicId, indexedFrom]));
}

/** Checks candidates, which are all that may match down to `low`, until `wanted` of them do. */
async function* checked(
  view: Queryable,
  filter: ContentFilter,
  ids: number[],
  low: number,
  wanted: number,
): AsyncGenerator<ContentStep> {
  const heads = await readMessageHeads(view, ids);
  for (const some of withinBytes(
    ids.flatMap((id) => heads.get(id) ?? []),
    MOST_READ_BYTES,
  )) {
    const matching = await whichMatch(view, some, filter);
    const messages = some.filter(({ id }) => matching.has(id)).slice(0, wanted);
    yield { messages, low: (messages[wanted - 1] ?? some.at(-1))?.id ?? low };
    if (messages.length === wanted) return;
  }
  yield { messages: [], low };
}

/**
 * Goes down the ids in steps of bounded work, each with at most `wanted` messages. It uses the index for the topics and
 * ids that it covers, and scans the rest.
 */
export async function* findContent(
  view: Queryable,
  topicIds: readonly number[],
  filter: ContentFilter,
  range: IdRange,
  wanted: number,
): AsyncGenerator<ContentStep> {
  const { field = "", equals = "" } = filter;
  const starts = await readIndexStarts(view, topicIds, filter.field);
  let scanLength = FIRST_SCAN;
  let limit = wanted;
  for (let { high } = range; high >= range.low; ) {
    const indexed = new Map([...starts].filter(([, start]) => start <= high));
    const scanned = topicIds.filter((id) => !indexed.has(id));
    let low = Math.max(range.low, ...indexed.values());
    if (scanned.length > 0) {
      const measured = await measureRange(view, scanned, { low, high }, scanLength);
      scanLength = Math.min(LONGEST_SCAN, Math.ceil((scanLength * MOST_SCANNED_BYTES) / (2 * measured.bytes + 1)));
      if (measured.bytes > MOST_SCANNED_BYTES) continue;
      low = measured.low;
    }
    const lists = await Promise.all([
      scanned.length > 0 ? readMessagesWithClues(view, cluesOf(filter), scanned, { low, high }, limit) : [],
      ...[...indexed.keys()].flatMap((topicId) =>
        indexKeysOf(equals).map((key) => readMessagesWithValue(view, { topicId, field }, key, { low, high }, limit)),
      ),
    ]);
    const ids = [...new Set(lists.flat().map(({ id }) => id))].sort((a, b) => b - a).slice(0, limit);
    for await (const step of checked(view, filter, ids, ids[limit - 1] ?? low, wanted)) {
      yield step;
      high = step.low - 1;
    }
    // Where many candidates turn out not to match, fewer round trips check them.
    if (ids.length === limit) limit = Math.max(wanted, Math.min(MOST_CANDIDATES, 4 * limit));
  }
}
