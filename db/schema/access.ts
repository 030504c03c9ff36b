import { boolean, index, mysqlTable, tinyint, uniqueIndex } from "drizzle-orm/mysql-core";
import type { Right, Role } from "../../contract/rights.ts";
import { exactText, jsonText, wholeNumber } from "./columns.ts";

/** One row. Whoever changes users or tokens locks it first. */
export const accessState = mysqlTable("access_state", {
  id: tinyint("id").primaryKey(),
  firstTokenMade: boolean("first_token_made").notNull(),
});

export const users = mysqlTable(
  "users",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    name: exactText("name", { bytes: 255 }).notNull(),
    passwordHash: exactText("password_hash", { bytes: 255 }).notNull(),
    role: exactText("role", { bytes: 16 }).$type<Role>().notNull(),
    topics: jsonText("topics").$type<string[]>(),
    seesBodies: boolean("sees_bodies").notNull(),
    createdAt: wholeNumber("created_at").notNull(),
    signedInAt: wholeNumber("signed_in_at"),
    /** Who the user is to an OpenID Connect provider. Such a user has an empty `passwordHash`. */
    identity: jsonText("identity").$type<{ issuer: string; subject: string }>(),
  },
  (table) => [uniqueIndex("by_name").on(table.name)],
);

export const sessions = mysqlTable(
  "user_sessions",
  {
    digest: exactText("digest", { bytes: 43 }).primaryKey(),
    userId: wholeNumber("user_id").notNull(),
    expiresAt: wholeNumber("expires_at").notNull(),
  },
  (table) => [index("by_user").on(table.userId), index("by_expiry").on(table.expiresAt)],
);

export const tokens = mysqlTable(
  "api_tokens",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    name: exactText("name", { bytes: 255 }).notNull(),
    digest: exactText("digest", { bytes: 43 }).notNull(),
    hint: exactText("hint", { bytes: 16 }).notNull(),
    scopes: jsonText("scopes").$type<Right[]>().notNull(),
    groups: jsonText("group_names").$type<string[]>(),
    topics: jsonText("topics").$type<string[]>(),
    seesBodies: boolean("sees_bodies").notNull(),
    createdBy: exactText("created_by", { bytes: 255 }).notNull(),
    createdAt: wholeNumber("created_at").notNull(),
    expiresAt: wholeNumber("expires_at"),
    usedAt: wholeNumber("used_at"),
  },
  (table) => [uniqueIndex("by_name").on(table.name), uniqueIndex("by_digest").on(table.digest)],
);

/** Recent wrong passwords. The name is kept as a digest, because people type their password into that box too. */
export const guesses = mysqlTable(
  "password_guesses",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    nameDigest: exactText("name_digest", { bytes: 43 }).notNull(),
    address: exactText("address", { bytes: 255 }).notNull(),
    at: wholeNumber("at").notNull(),
  },
  (table) => [index("by_name").on(table.nameDigest), index("by_address").on(table.address)],
);

export const auditLog = mysqlTable(
  "audit_log",
  {
    id: wholeNumber("id").autoincrement().primaryKey(),
    at: wholeNumber("at").notNull(),
    actor: exactText("actor", { bytes: 255 }).notNull(),
    action: exactText("action", { bytes: 64 }).notNull(),
    topic: exactText("topic", { bytes: 512 }),
    target: exactText("target", { bytes: 2048 }).notNull(),
    detail: jsonText("detail").$type<Record<string, unknown>>(),
  },
  (table) => [
    index("by_age").on(table.at),
    index("by_actor").on(table.actor, table.id),
    index("by_topic").on(table.topic, table.id),
    index("by_action").on(table.action, table.id),
  ],
);
