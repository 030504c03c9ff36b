import { z } from "zod";
import { expecting } from "./expected.ts";
import { FieldPath, MOST_SEARCH_FIELDS } from "./fields.ts";
import { Counts, changeable, Group, ignored } from "./groups.ts";
import { DAY_MS, LIMITS } from "./limits.ts";
import { breaks } from "./refusals.ts";
import { integer, Key, list, Time, text } from "./values.ts";

export const StreamSettings = z.strictObject({
  partitions: integer(1, LIMITS.partitions).nullish().describe("1 unless given. It never changes."),
  maxAgeMs: integer(1, LIMITS.delayMs).nullish(),
  maxBytes: integer(1, Number.MAX_SAFE_INTEGER).nullish().describe("Of bodies, in each partition."),
});

export const TopicSettings = z.object({
  description: text(4096).nullable(),
  owner: Key.nullable(),
  dedupWindowMs: integer(1, LIMITS.delayMs),
  keyPath: Key.refine((path) => /^[^.]+(\.[^.]+)*$/.test(path), "must be a dotted path, such as order.id").nullable(),
  searchFields: list(FieldPath, 0, MOST_SEARCH_FIELDS)
    .refine((fields) => new Set(fields).size === fields.length, breaks("no_repeats", "names a field twice"))
    .describe("Fields to index, such as data.customer.id or headers.tenant."),
  archiveAfterMs: integer(0, LIMITS.delayMs),
  deleteAfterMs: integer(0, LIMITS.delayMs),
  stream: StreamSettings.nullable(),
});
export type TopicSettings = z.output<typeof TopicSettings>;

export const TOPIC_DEFAULTS: TopicSettings = {
  description: null,
  owner: null,
  dedupWindowMs: DAY_MS,
  keyPath: null,
  searchFields: [],
  archiveAfterMs: 3 * DAY_MS,
  deleteAfterMs: 30 * DAY_MS,
  stream: null,
};

const TopicFacts = z.object({
  name: z.string(),
  createdAt: Time,
  counts: Counts.describe("The sum over its groups."),
  groups: z.array(Group),
});

export const Topic = z.object({ ...TopicFacts.shape, ...TopicSettings.shape });
export type Topic = z.output<typeof Topic>;

export const TopicChange = z.strictObject({ ...ignored(TopicFacts.shape), ...changeable(TopicSettings.shape) });
export type TopicChange = z.output<typeof TopicChange>;
export type TopicChangeInput = z.input<typeof TopicChange>;

export const TopicUpdate = TopicChange.extend(expecting(TopicSettings.shape));
export type TopicUpdate = z.output<typeof TopicUpdate>;

export const SearchFieldProgress = z.object({
  field: z.string(),
  complete: z.boolean().describe("Every stored message has been indexed."),
  indexedBackTo: Time.nullable().describe("Until then, the publish time that indexing has reached, if it has begun."),
});
export type SearchFieldProgress = z.output<typeof SearchFieldProgress>;
