import { index, mysqlTable, primaryKey } from "drizzle-orm/mysql-core";
import { exactText, wholeNumber } from "./columns.ts";

/** The XXL-MQ clients that consume a topic. */
export const xxlInstances = mysqlTable(
  "xxl_instances",
  {
    instance: exactText("instance", { bytes: 255 }).notNull(),
    appname: exactText("appname", { bytes: 512 }).notNull(),
    topic: exactText("topic", { bytes: 512 }).notNull(),
    seenAt: wholeNumber("seen_at").notNull(),
    departedAt: wholeNumber("departed_at"),
    /** When to release what a departed instance still holds. Null once that is done. */
    releaseAt: wholeNumber("release_at"),
  },
  (table) => [
    primaryKey({ columns: [table.instance, table.appname, table.topic] }),
    index("by_topic").on(table.topic),
    index("by_age").on(table.seenAt),
    index("by_release").on(table.releaseAt),
  ],
);
