import { readDeadLetterTopics, readIdsWithKey, readTopicIds } from "../../db/erasure/message-places.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { IdRange } from "../../db/queue/windows.ts";
import type { Subject } from "../../db/schema/erasure.ts";
import type { Queryable } from "../../db/session.ts";
import type { MessageHead } from "../../domain/message.ts";
import { findContent, MOST_READ_BYTES } from "../search/content/find-content.ts";
import { whichMatch, withinBytes } from "../search/content/matching.ts";
import { originOf } from "./copies.ts";

const MESSAGES_PER_STEP = 500;
const STEP_MS = 100;

export interface SearchStep {
  /** Highest id first. */
  messages: MessageHead[];
  /** Those that have the value, but belong to other topics. */
  elsewhere: MessageHead[];
  /** The highest id that is left to search; null if none is. */
  high: number | null;
}

/**
 * Finds a subject's messages. With one topic, it also finds the copies that have outlived their originals there: by
 * key in any topic, and by field in those that its groups forward dead letters to.
 */
export class Search {
  private readonly view: Queryable;
  private readonly subject: Subject;
  private readonly ownIds: ReadonlySet<number>;
  /** The topics in which a field is searched. */
  private readonly searchedIds: readonly number[];

  private constructor(view: Queryable, subject: Subject, ownIds: readonly number[], searchedIds: readonly number[]) {
    this.view = view;
    this.subject = subject;
    this.ownIds = new Set(ownIds);
    this.searchedIds = searchedIds;
  }

  static async open(view: Queryable, subject: Subject): Promise<Search> {
    const { topic, field } = subject;
    if (topic === null) return new Search(view, subject, [], field === null ? [] : await readTopicIds(view, null));
    const ownIds = await readTopicIds(view, [topic]);
    const names = field === null ? [] : [topic, ...(await readDeadLetterTopics(view, ownIds))];
    return new Search(view, subject, ownIds, await readTopicIds(view, names));
  }

  /** Searches the top of the range, with a bounded amount of work. */
  async step(range: IdRange): Promise<SearchStep> {
    const { ids, low } = await this.findIds(range);
    const heads = await readMessageHeads(this.view, ids);
    const found = ids.flatMap((id) => heads.get(id) ?? []);
    return {
      messages: found.filter((head) => this.covers(head)),
      elsewhere: found.filter((head) => !this.covers(head)),
      high: low > range.low ? low - 1 : null,
    };
  }

  /** The ids of those messages that have the value, in a topic that the steps search. */
  async whichHaveValue(messages: readonly MessageHead[]): Promise<Set<number>> {
    const { field, value } = this.subject;
    if (field === null) return new Set(messages.filter(({ key }) => key === value).map(({ id }) => id));
    const searched = new Set(this.searchedIds);
    const candidates = messages.filter(({ topicId }) => searched.has(topicId));
    const ids: number[] = [];
    for (const some of withinBytes(candidates, MOST_READ_BYTES))
      ids.push(...(await whichMatch(this.view, some, { field, equals: value })));
    return new Set(ids);
  }

  /** Whether it is in the subject's topics, or is a copy of a message there. */
  covers(message: MessageHead): boolean {
    const { topic } = this.subject;
    return topic === null || this.ownIds.has(message.topicId) || originOf(message)?.topic === topic;
  }

  /** All that have the value from the top of the range down to `low`. */
  private async findIds(range: IdRange): Promise<{ ids: number[]; low: number }> {
    const { view, searchedIds } = this;
    const { field, value } = this.subject;
    if (field === null) {
      const ids = await readIdsWithKey(view, value, range, MESSAGES_PER_STEP);
      return { ids, low: ids[MESSAGES_PER_STEP - 1] ?? range.low };
    }
    const stopAt = performance.now() + STEP_MS;
    const ids: number[] = [];
    const steps =
      searchedIds.length > 0 ? findContent(view, searchedIds, { field, equals: value }, range, MESSAGES_PER_STEP) : [];
    for await (const { messages, low } of steps) {
      ids.push(...messages.map(({ id }) => id));
      if (ids.length >= MESSAGES_PER_STEP || performance.now() > stopAt) return { ids, low };
    }
    return { ids, low: range.low };
  }
}
