import { z } from "zod";
import { FieldPath } from "./fields.ts";
import { Equals } from "./filter.ts";
import { LIMITS } from "./limits.ts";
import { Id, Key, KeyInput, Name, Time, text } from "./values.ts";

/** Stands where a value or a text was. */
export const ERASED = "[erased]";

const subjectFields = {
  key: KeyInput.nullish().describe("The messages with this key."),
  field: FieldPath.nullish().describe("Or, with `equals`, those with this value at a path such as data.customer.id."),
  equals: Equals.nullish(),
  topic: Name.nullish().describe("In this topic. Copies go too, in whichever topic they are."),
  allTopics: z.boolean().nullish().describe("Or in every topic."),
};

const SubjectInput = z.object(subjectFields);
export type SubjectInput = z.output<typeof SubjectInput>;

function faultOf({ key, field, equals, topic, allTopics }: SubjectInput): [field: string, message: string] | undefined {
  if (key != null && (field ?? equals) != null) return ["key", 'cannot be given with "field" or "equals"'];
  if ((key ?? field ?? equals) == null) return ["key", 'is required, or else "field" and "equals"'];
  if (key == null && field == null) return ["equals", 'needs "field" as well'];
  if (key == null && equals == null) return ["field", 'needs "equals" as well'];
  if ((key ?? equals)?.trim() === "") return [key == null ? "equals" : "key", "must not be empty"];
  if (topic != null && allTopics) return ["topic", 'cannot be given with "allTopics"'];
  return topic == null && !allTopics ? ["topic", 'is required, or else "allTopics": true'] : undefined;
}

function checkSubject({ value, issues }: z.core.ParsePayload<SubjectInput>): void {
  const [field, message] = (issues.length === 0 && faultOf(value)) || [];
  if (field) issues.push({ code: "custom", input: value, path: [field], message });
}

export const PreviewRequest = z
  .strictObject({ ...subjectFields, cursor: text(LIMITS.requestBytes).nullish() })
  .check(checkSubject);
export type PreviewRequest = z.output<typeof PreviewRequest>;

export const NewErasure = z
  .strictObject({
    ...subjectFields,
    reference: Key.nullish().describe("Such as the number of the request. It is kept, and the value is not."),
  })
  .check(checkSubject);
export type NewErasure = z.output<typeof NewErasure>;

const MessageCounts = z.object({
  messages: z.number(),
  copies: z.number().describe("Those of the messages that are dead-lettered, forwarded or edited copies."),
  deliveries: z.number(),
  unfinished: z.number().describe("Those of the deliveries that wait or are being processed."),
});
export type MessageCounts = z.output<typeof MessageCounts>;

export const ErasedCounts = MessageCounts.extend({
  topics: z.array(MessageCounts.extend({ topic: z.string() })).describe("By name."),
  schedules: z.number().describe("Those whose message matches."),
});
export type ErasedCounts = z.output<typeof ErasedCounts>;

const SearchedBackTo = Time.nullable().describe("While the search goes on: how far back it has come.");

export const ErasurePreview = ErasedCounts.extend({
  examples: z.array(Id).describe("A few of the messages, newest first."),
  followers: z.number().describe("Messages that were published while one of these was handled, and that stay."),
  elsewhere: z.number().describe("Messages with the value that the search met in other topics. They stay."),
  atLeast: z.boolean().describe("Too many messages descend from these to count, so there may be more copies."),
  searchesTexts: z.boolean().describe("False for a value so short that it could be anything in another's text."),
  searchedBackTo: SearchedBackTo,
  nextCursor: z.string().nullable().describe("Unless null, the counts are those so far. Send it to search on."),
});
export type ErasurePreview = z.output<typeof ErasurePreview>;

export const Erasure = ErasedCounts.extend({
  id: Id,
  state: z.enum(["running", "done"]),
  topic: z.string().nullable().describe("Null for all."),
  field: z.string().nullable().describe("Null if it went by key."),
  reference: z.string().nullable(),
  traces: z.number().describe("Other records that were changed or deleted, such as dedup keys and causes' samples."),
  searchedBackTo: SearchedBackTo,
  createdBy: z.string(),
  createdAt: Time,
  finishedAt: Time.nullable(),
});
export type Erasure = z.output<typeof Erasure>;
