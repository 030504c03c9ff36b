import { z } from "zod";
import { Time } from "./values.ts";

export const TROUBLE_REASONS = [
  "database_unavailable",
  "storage_full",
  "topic_locked",
  "dead_letter_loop",
  "group_full",
  "overloaded",
  "rate_limited",
  "shutting_down",
  "internal",
] as const;
export type TroubleReason = (typeof TROUBLE_REASONS)[number];

/** Work that nodes refused or cut short, for one reason. */
export const Trouble = z.object({
  reason: z.enum(TROUBLE_REASONS),
  topic: z.string().nullable().describe("Null if it is not about one topic."),
  detail: z.string().nullable().describe("The cause, in English. Null if it may name what the caller must not see."),
  count: z.number().describe("How often it happened since firstAt, on all nodes."),
  firstAt: Time,
  lastAt: Time,
});
export type Trouble = z.output<typeof Trouble>;

export const HEALTH_WARNINGS = [
  "not_durable",
  "binlog_not_synced",
  "long_transaction",
  "long_history",
  "clock_skew",
  "silent_node",
  "upkeep_behind",
  "upkeep_failing",
  ...TROUBLE_REASONS,
] as const;

const HealthWarning = z.object({
  kind: z.enum(HEALTH_WARNINGS),
  subject: z.string().describe("The setting, connection, node, task or topic that it is about. It may be empty."),
  value: z.number().describe("The setting's value, the history's length, how often work was refused, or milliseconds."),
});
export type HealthWarning = z.output<typeof HealthWarning>;

const Node = z.object({
  id: z.string(),
  host: z.string(),
  pid: z.number(),
  startedAt: Time,
  silentMs: z.number(),
  live: z.boolean(),
  clockSkewMs: z.number().describe("How far its clock is ahead of the database's."),
  answering: z.boolean().describe("This is the node that answered."),
});

const OpenTransaction = z.object({
  connectionId: z.number(),
  user: z.string().nullable(),
  host: z.string().nullable(),
  openMs: z.number(),
});
export type OpenTransaction = z.output<typeof OpenTransaction>;

const TableSize = z.object({
  name: z.string(),
  rows: z.number().describe("The server's estimate."),
  dataBytes: z.number(),
  indexBytes: z.number(),
});
export type TableSize = z.output<typeof TableSize>;

export const Health = z.object({
  warnings: z.array(HealthWarning),
  troubles: z
    .array(
      Trouble.extend({
        nodes: z.array(z.string()).describe("The host and process id of each node that met it."),
        over: z.boolean().describe("It has not happened for 5 minutes, and so is no warning."),
      }),
    )
    .describe("Why nodes refused work in the last hour, the latest first."),
  nodes: z.array(Node),
  settings: z.record(z.string(), z.string()).describe("The database's version and durability settings."),
  oldestTransactions: z.array(OpenTransaction).nullable().describe("On the whole server. Null without PROCESS."),
  historyLength: z.number().nullable().describe("InnoDB's history list. On MySQL, null without PROCESS."),
  tables: z.array(TableSize).describe("The largest first."),
  upkeep: z
    .array(z.object({ name: z.string(), lagMs: z.number(), lastError: z.string().nullable() }))
    .describe("On the node that answered."),
});
export type Health = z.output<typeof Health>;
