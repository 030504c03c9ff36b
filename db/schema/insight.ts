import { bigint, boolean, index, int, mysqlTable, primaryKey, text } from "drizzle-orm/mysql-core";
import type { ErrorNote } from "../../contract/look/errors.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

export const errorNotes = mysqlTable(
  "error_notes",
  {
    topicId: int("topic_id").notNull(),
    fingerprint: exactText("fingerprint", { bytes: 32 }).notNull(),
    note: text("note"),
    status: exactText("status", { bytes: 16 }).$type<ErrorNote["status"]>().notNull(),
    notedBy: exactText("noted_by", { bytes: 255 }).notNull(),
    notedAt: wholeNumber("noted_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.topicId, table.fingerprint] })],
);

/** What was found in each group is in `release_groups`. Once the release is `settled`, that is final. */
export const releases = mysqlTable(
  "releases",
  {
    id: bigint("id", { mode: "number" }).autoincrement().primaryKey(),
    name: exactText("name", { bytes: 255 }).notNull(),
    at: wholeNumber("at").notNull(),
    /** NULL for all, here and in `groups`. */
    topics: jsonText("topics").$type<string[]>(),
    markedBy: exactText("marked_by", { bytes: 255 }).notNull(),
    settled: boolean("settled").notNull(),
    groups: jsonText("group_names").$type<string[]>(),
    /** NULL if version 0.1 marked it. */
    markedAt: wholeNumber("marked_at"),
    judgedAt: wholeNumber("judged_at"),
    /** Until then the stored findings are used as they are. */
    dueAt: wholeNumber("due_at").notNull(),
    /** Rises with each judging, so that of two at once only the first is kept. */
    revision: int("revision").notNull(),
  },
  (table) => [index("by_time").on(table.at), index("by_settled").on(table.settled, table.at)],
);
