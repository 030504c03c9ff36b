import { index, mediumtext, mysqlTable } from "drizzle-orm/mysql-core";
import { exactText, wholeNumber } from "./columns.ts";

/** One row for each write from the console that has taken effect. */
export const consoleWrites = mysqlTable(
  "console_writes",
  {
    id: exactText("id", { bytes: 64 }).primaryKey(),
    /** Of the attempts at this write, the one that took effect. */
    attempt: exactText("attempt", { bytes: 64 }).notNull(),
    /** Encrypted. It is saved after the commit, so it stays null if the node stops just then. */
    answer: mediumtext("answer"),
    at: wholeNumber("at").notNull(),
  },
  (table) => [index("by_age").on(table.at)],
);
