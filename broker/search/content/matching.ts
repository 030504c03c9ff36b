import { isBodyField } from "../../../contract/fields.ts";
import type { DeliveryFilter } from "../../../contract/filter.ts";
import { type MessageClues, whichHaveClues } from "../../../db/insight/find-messages.ts";
import { readMessages } from "../../../db/queue/messages.ts";
import type { Queryable } from "../../../db/session.ts";
import type { MessageHead } from "../../../domain/message.ts";
import { cluesTo, containsText, hasOneSpelling } from "./body-text.ts";
import { hasValue, spellingsOf } from "./field-values.ts";
import { exponentClues } from "./numbers.ts";

/** The parts of a filter that are about what a message holds. */
export type ContentFilter = Pick<DeliveryFilter, "text" | "field" | "equals">;

export function filtersContent({ text, field }: ContentFilter): boolean {
  return text !== undefined || field !== undefined;
}

export function readsBodies({ text, field }: ContentFilter): boolean {
  return text !== undefined || (field !== undefined && isBodyField(field));
}

export function cluesOf({ text, field, equals = "" }: ContentFilter): MessageClues {
  const body = text === undefined ? [] : [cluesTo(text)];
  if (field === undefined || !isBodyField(field)) return { body, hasFields: field !== undefined };
  const literal = [...new Set(spellingsOf(equals).flatMap((spelling) => [spelling, ...exponentClues(spelling)]))];
  return { body: [...body, { ...cluesTo(equals), literal }], hasFields: false };
}

/** Cuts messages into runs whose bodies just reach a size. */
export function* withinBytes(messages: readonly MessageHead[], mostBytes: number): Generator<MessageHead[]> {
  let run: MessageHead[] = [];
  let bytes = 0;
  for (const message of messages) {
    run.push(message);
    bytes += message.size;
    if (bytes < mostBytes) continue;
    yield run;
    run = [];
    bytes = 0;
  }
  if (run.length > 0) yield run;
}

/** The ids of those messages that hold what the filter asks for. It may read their bodies all at once. */
export async function whichMatch(
  view: Queryable,
  messages: readonly MessageHead[],
  filter: ContentFilter,
): Promise<Set<number>> {
  const { text, field, equals = "" } = filter;
  const inBody = field !== undefined && isBodyField(field);
  const ids = messages
    .filter((head) => field === undefined || inBody || hasValue(head, field, equals))
    .map(({ id }) => id);
  if (ids.length === 0 || !readsBodies(filter)) return new Set(ids);
  const likely = await whichHaveClues(view, ids, cluesOf(filter));
  if (!inBody && hasOneSpelling(text ?? "")) return new Set(likely);
  const matching = [...(await readMessages(view, likely)).values()].filter(
    (message) =>
      (text === undefined || containsText(message.body, text)) && (!inBody || hasValue(message, field, equals)),
  );
  return new Set(matching.map(({ id }) => id));
}
