import { z } from "zod";
import { Time } from "../values.ts";
import { FoundMessage } from "./deliveries.ts";

const MatchedBy = z.enum(["id", "key", "field"]);

export const SearchMatch = z.object({
  by: MatchedBy,
  term: z.string().describe("The part of the text that matched."),
  field: z.string().nullable(),
});
export type SearchMatch = z.output<typeof SearchMatch>;

export const SearchResult = z.object({
  term: z.string().describe("What was looked for, without what surrounded it."),
  certainty: z
    .enum(["exact", "likely", "loose"])
    .describe(
      "`likely`: a bare number matched only an id, or an identifier in a longer text matched. `loose`: some other value in it did.",
    ),
  messages: z.array(FoundMessage.extend({ matchedBy: MatchedBy, match: SearchMatch })),
  moreMessages: z.boolean().describe("There are more; list them with GET /messages."),
  more: SearchMatch.nullable().describe("What the next message matched."),
  topics: z.array(z.string()),
  groups: z.array(z.object({ topic: z.string(), group: z.string() })),
  searchFields: z.array(z.string()).describe("The indexed fields that were searched."),
  indexing: z.boolean().describe("Older messages are still being indexed, and were not all searched by field."),
  oldestMessageAt: Time.nullable().describe("Of all that are stored."),
  keptForMs: z.number().nullable().describe("The shortest time for which a topic keeps a message that succeeded."),
});
export type SearchResult = z.output<typeof SearchResult>;
