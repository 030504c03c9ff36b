import { double, index, int, mysqlTable } from "drizzle-orm/mysql-core";
import type { DeliveryFilter } from "../../contract/filter.ts";
import type { OperationState } from "../../contract/operations.ts";
import type { Action } from "../../contract/states.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

/** What is left of freezing a set. Deliveries that changed after `frozenAt` do not join it. */
export interface Scan {
  cursor: string;
  frozenAt: number;
}

export const operations = mysqlTable(
  "operations",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    action: exactText("action", { bytes: 16 }).$type<Action>().notNull(),
    /** A draft or running operation is shown as preparing for as long as it has a scan. */
    state: exactText("state", { bytes: 16 }).$type<Exclude<OperationState, "preparing">>().notNull(),
    topics: jsonText("topics").$type<string[]>().notNull(),
    filter: jsonText("filter").$type<DeliveryFilter>(),
    scan: jsonText("scan").$type<Scan>(),
    ratePerSecond: double("rate_per_second"),
    tryFirst: wholeNumber("try_first"),
    /** The value of `applied` at which it pauses. */
    pauseAt: wholeNumber("pause_at"),
    total: wholeNumber("total").notNull(),
    applied: wholeNumber("applied").notNull(),
    skipped: wholeNumber("skipped").notNull(),
    /** Those of the set whose cause was marked as ignored when it was frozen. */
    ignored: wholeNumber("ignored").notNull().default(0),
    succeeded: wholeNumber("succeeded").notNull(),
    dead: wholeNumber("dead").notNull(),
    cancelled: wholeNumber("cancelled").notNull(),
    /** The last item that was applied or skipped. */
    lastMessageId: wholeNumber("last_message_id").notNull(),
    lastGroupId: int("last_group_id").notNull(),
    /** When its next step may be taken, to a fraction of a millisecond; null while it has none. */
    dueAt: double("due_at"),
    expiresAt: wholeNumber("expires_at"),
    createdBy: exactText("created_by", { bytes: 255 }).notNull(),
    startedBy: exactText("started_by", { bytes: 255 }),
    createdAt: wholeNumber("created_at").notNull(),
    startedAt: wholeNumber("started_at"),
    finishedAt: wholeNumber("finished_at"),
  },
  (table) => [index("by_due").on(table.dueAt), index("by_expiry").on(table.expiresAt)],
);
