import { index, mysqlTable } from "drizzle-orm/mysql-core";
import type { ErasedCounts } from "../../contract/erasure.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

/** Which messages an erasure is about. */
export interface Subject {
  value: string;
  /** Where a message has the value; null for its key. */
  field: string | null;
  /** Null for all. */
  topic: string | null;
}

/** How far a stage has come, mostly as the primary key of the last row that it read. It is empty at first. */
export type Cursor = (number | string)[];

/** What an erasure needs while it runs. All of it is dropped at the end. */
export interface ErasureWork {
  subject: Subject;
  /** The newest message when it was asked for. */
  lastId: number;
  stage: string;
  cursor: Cursor;
  searchedBackTo: number | null;
}

export const erasures = mysqlTable(
  "erasures",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    topic: exactText("topic", { bytes: 512 }),
    field: exactText("field", { bytes: 1024 }),
    reference: exactText("reference", { bytes: 255 }),
    /** The only column that holds the value. It is null once the erasure is done. */
    work: jsonText("work").$type<ErasureWork>(),
    erased: jsonText("erased").$type<ErasedCounts & { traces: number }>().notNull(),
    createdBy: exactText("created_by", { bytes: 255 }).notNull(),
    createdAt: wholeNumber("created_at").notNull(),
    finishedAt: wholeNumber("finished_at"),
  },
  (table) => [index("by_finish").on(table.finishedAt)],
);
