import { boolean, double, index, int, mysqlTable, text, tinyint, uniqueIndex } from "drizzle-orm/mysql-core";
import type { NoticeLanguage, RuleKind } from "../../contract/alert-kinds.ts";
import type { Channel, Evidence, Notice, Target } from "../../contract/alerts.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

/** One row. Whoever changes channels, rules or incidents locks it first. */
export const alertState = mysqlTable("alert_state", {
  id: tinyint("id").primaryKey(),
  checkedAt: wholeNumber("checked_at").notNull(),
  defaultsMade: boolean("defaults_made").notNull(),
});

export interface Encrypted {
  keyId: string;
  /** In base64: the IV, the authentication tag and the text, of AES-256-GCM. */
  data: string;
}

export type PublicTarget = Pick<Channel, "kind" | "address" | "mail">;
export type StoredTarget = Target | (PublicTarget & { encrypted: Encrypted });

export const channels = mysqlTable(
  "alert_channels",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    name: exactText("name", { bytes: 512 }).notNull(),
    target: jsonText("target").$type<StoredTarget>().notNull(),
    language: exactText("language", { bytes: 8 }).$type<NoticeLanguage>().notNull(),
    enabled: boolean("enabled").notNull(),
    /** No node sends before this. It is both the sender's lease and the service's rate limit. */
    freeAt: wholeNumber("free_at").notNull(),
    sentAt: wholeNumber("sent_at"),
    error: text("error"),
    createdAt: wholeNumber("created_at").notNull(),
  },
  (table) => [uniqueIndex("by_name").on(table.name)],
);

export const rules = mysqlTable("alert_rules", {
  id: wholeNumber("id").autoincrement().primaryKey(),
  kind: exactText("kind", { bytes: 32 }).$type<RuleKind>().notNull(),
  topic: exactText("topic", { bytes: 512 }),
  group: exactText("group_name", { bytes: 512 }),
  threshold: double("threshold"),
  forMs: wholeNumber("for_ms").notNull(),
  channels: jsonText("channels").$type<string[]>(),
  enabled: boolean("enabled").notNull(),
});

/** A `suspected` one has not yet lasted for as long as its rule asks. */
export const incidents = mysqlTable(
  "alert_incidents",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    kind: exactText("kind", { bytes: 32 }).$type<RuleKind>().notNull(),
    topic: exactText("topic", { bytes: 512 }).notNull(),
    group: exactText("group_name", { bytes: 512 }).notNull(),
    state: exactText("state", { bytes: 16 }).$type<"suspected" | "firing" | "cleared">().notNull(),
    since: wholeNumber("since").notNull(),
    calmSince: wholeNumber("calm_since"),
    clearedAt: wholeNumber("cleared_at"),
    evidence: jsonText("evidence").$type<Evidence>().notNull(),
    /** The ids of the channels that were told of it, and so will hear when it clears. */
    told: jsonText("told").$type<number[]>().notNull(),
  },
  (table) => [
    index("by_state").on(table.state, table.id),
    index("by_topic").on(table.topic, table.id),
    index("by_age").on(table.clearedAt),
  ],
);

export const notices = mysqlTable(
  "alert_notices",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    channelId: wholeNumber("channel_id").notNull(),
    incident: jsonText("incident").$type<typeof incidents.$inferSelect>().notNull(),
    state: exactText("state", { bytes: 16 }).$type<Notice["state"]>().notNull(),
    attempts: int("attempts").notNull(),
    error: text("error"),
    createdAt: wholeNumber("created_at").notNull(),
    dueAt: wholeNumber("due_at").notNull(),
    sentAt: wholeNumber("sent_at"),
  },
  (table) => [index("by_channel").on(table.channelId, table.state, table.id), index("by_age").on(table.createdAt)],
);
