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

/** `topics` is NULL for all. Once it is `settled`, its comparisons are in `release_groups`. */
export const releases = mysqlTable(
  "releases",
  {
    id: bigint("id", { mode: "number" }).autoincrement().primaryKey(),
    name: exactText("name", { bytes: 255 }).notNull(),
    at: wholeNumber("at").notNull(),
    topics: jsonText("topics").$type<string[]>(),
    markedBy: exactText("marked_by", { bytes: 255 }).notNull(),
    settled: boolean("settled").notNull(),
  },
  (table) => [index("by_time").on(table.at), index("by_settled").on(table.settled, table.at)],
);
