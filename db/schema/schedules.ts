import { boolean, index, int, mediumtext, mysqlTable, text, uniqueIndex } from "drizzle-orm/mysql-core";
import type { CatchUp } from "../../contract/cron.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

export const schedules = mysqlTable(
  "schedules",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    topicId: int("topic_id").notNull(),
    name: exactText("name", { bytes: 512 }).notNull(),
    cron: exactText("cron", { bytes: 255 }).notNull(),
    timeZone: exactText("time_zone", { bytes: 255 }).notNull(),
    messageJson: mediumtext("message").notNull(),
    paused: boolean("paused").notNull(),
    catchUp: exactText("catch_up", { bytes: 8 }).$type<CatchUp>().notNull(),
    /** The first tick that has not been published. */
    nextAt: wholeNumber("next_at"),
    /** When a node next looks at it: `nextAt`, or later if that tick was refused. */
    checkAt: wholeNumber("check_at"),
    error: text("error"),
    /** The last few, newest first. */
    runs: jsonText("runs").$type<{ at: number; messageId: number; by: string | null }[]>().notNull(),
    createdAt: wholeNumber("created_at").notNull(),
  },
  (table) => [uniqueIndex("by_name").on(table.topicId, table.name), index("by_check").on(table.checkAt)],
);
