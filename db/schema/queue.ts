import { boolean, index, int, mysqlTable, primaryKey, tinyint, uniqueIndex } from "drizzle-orm/mysql-core";
import type { GroupSettings } from "../../contract/groups.ts";
import type { TopicSettings } from "../../contract/topics.ts";
import type { QueueDefinition } from "../../domain/amqp/queue.ts";
import type { Backfill } from "../../domain/catalog.ts";
import { MIGRATIONS } from "../migrations/index.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

/** `live` is 1, or NULL once deleted, which frees the name. `version` rises with any change to the topic or its groups. */
export const topics = mysqlTable(
  "topics",
  {
    id: int("id").autoincrement().primaryKey(),
    name: exactText("name", { bytes: 512 }).notNull(),
    live: tinyint("live"),
    version: int("version").notNull(),
    settings: jsonText("settings").$type<TopicSettings>().notNull(),
    hadGroup: boolean("had_group").notNull(),
    createdAt: wholeNumber("created_at").notNull(),
    deletedAt: wholeNumber("deleted_at"),
  },
  (table) => [uniqueIndex("by_name").on(table.name, table.live)],
);

export const groups = mysqlTable(
  "topic_groups",
  {
    id: int("id").autoincrement().primaryKey(),
    topicId: int("topic_id").notNull(),
    topicName: exactText("topic_name", { bytes: 512 }).notNull(),
    name: exactText("name", { bytes: 512 }).notNull(),
    live: tinyint("live"),
    settings: jsonText("settings").$type<GroupSettings>().notNull(),
    startsFrom: exactText("starts_from", { bytes: 32 }).notNull(),
    backfill: jsonText("catch_up").$type<Backfill>(),
    /** A copy of the setting, so that upkeep need not read every group's settings. */
    expiresAfterMs: wholeNumber("expires_after_ms"),
    createdAt: wholeNumber("created_at").notNull(),
    deletedAt: wholeNumber("deleted_at"),
    revision: wholeNumber("revision").notNull(),
    pausedUntil: wholeNumber("paused_until"),
    breakerOpenedAt: wholeNumber("breaker_opened_at"),
    queue: jsonText("queue").$type<QueueDefinition>(),
  },
  (table) => [
    uniqueIndex("by_name").on(table.topicId, table.name, table.live),
    index("by_revision").on(table.topicId, table.revision),
  ],
);

/** Who pulled lately. A consumer that gave no name has the empty one. */
export const consumers = mysqlTable(
  "consumers",
  {
    groupId: int("group_id").notNull(),
    name: exactText("name", { bytes: 255 }).notNull(),
    version: exactText("version", { bytes: 255 }),
    seenAt: wholeNumber("seen_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.groupId, table.name] })],
);

export const streamReaders = mysqlTable(
  "stream_readers",
  {
    topicId: int("topic_id").notNull(),
    partition: int("part").notNull(),
    name: exactText("name", { bytes: 512 }).notNull(),
    offset: wholeNumber("position").notNull(),
    updatedAt: wholeNumber("updated_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.topicId, table.partition, table.name] })],
);

export const nodes = mysqlTable("nodes", {
  id: exactText("id", { bytes: 36 }).primaryKey(),
  host: exactText("host", { bytes: 255 }).notNull(),
  pid: int("pid").notNull(),
  startedAt: wholeNumber("started_at").notNull(),
  seenAt: wholeNumber("seen_at").notNull(),
  clockSkewMs: wholeNumber("clock_skew_ms").notNull(),
  /** How many migrations the node knows. */
  schemaVersion: int("schema_version")
    .notNull()
    .$default(() => MIGRATIONS.length),
});
