import { z } from "zod";
import { CATCH_UPS, Ticks } from "./cron.ts";
import { ignored } from "./groups.ts";
import { NewMessage } from "./messages.ts";
import { STATES } from "./states.ts";
import { Id, Key, Time } from "./values.ts";

export const SCHEDULE_LIMITS = {
  /** Of the JSON of its message. */
  messageBytes: 64 * 1024,
  perTopic: 10_000,
  runsKept: 5,
} as const;

function cronFault(cron: string): string | undefined {
  if (!cron.startsWith("@") && ![5, 6].includes(cron.split(" ").length)) {
    return "must have 5 fields (minute, hour, day, month, weekday), or 6 with seconds first, as in 0 9 * * 1-5";
  }
  // EventBridge also has six fields, and `?` for the weekday. Read with seconds first, its days would become hours.
  if (/^(?:\S+ ){4}\? \S+$/.test(cron)) return "has ? for the month; if its last field is a year, leave that out";
  try {
    return new Ticks({ cron, timeZone: "UTC" }).after(Date.now()) === null ? "names a day that never comes" : undefined;
  } catch (error) {
    return `cannot be read: ${(error as Error).message.replace(/^CronPattern: |\.$/g, "")}`;
  }
}

const Cron = Key.overwrite((cron) => cron.trim().replace(/\s+/g, " ")).superRefine((cron, context) => {
  const message = cronFault(cron);
  if (message) context.addIssue({ code: "custom", message });
});

function isTimeZone(timeZone: string): boolean {
  // Node.js takes CST for Chicago, and BST for Dhaka.
  if (/^(?!GMT)[A-Z]{2}T$/i.test(timeZone)) return false;
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone !== "" && !/^[+-]/.test(timeZone);
  } catch {
    return false;
  }
}

const TimeZone = Key.trim().refine(isTimeZone, "must be the name of a time zone, such as UTC or Asia/Shanghai");

export const ScheduledMessage = NewMessage.refine(({ dedupKey }) => !dedupKey, {
  path: ["dedupKey"],
  error: "would make later ticks count as duplicates; remove it, as each tick is published once anyway",
}).refine(({ deliverAt }) => deliverAt == null, {
  path: ["deliverAt"],
  error: "cannot be the same for every tick; use delayMs",
});

export const ScheduleRun = z.object({
  at: Time.describe("The time of the tick, or of Run now."),
  messageId: Id,
  by: z.string().nullable().describe("Who ran it by hand."),
  outcome: z
    .enum([...STATES, "no_delivery"])
    .describe("The state of its deliveries, the worst first. `no_delivery`: it reached no group, or was deleted."),
});
export type ScheduleRun = z.output<typeof ScheduleRun>;

const ScheduleFacts = z.object({
  topic: z.string(),
  name: z.string(),
  createdAt: Time,
  nextAt: Time.nullable().describe("Null while it is paused."),
  error: z.string().nullable().describe("Why the tick at `nextAt` has not been published yet."),
  bodyOmitted: z.boolean().describe("You may not see bodies, so `message` lacks its own."),
  runs: z.array(ScheduleRun).describe("The last few, newest first."),
});

export const Schedule = z.object({
  ...ScheduleFacts.shape,
  cron: z.string(),
  timeZone: z.string(),
  message: z.record(z.string(), z.unknown()),
  paused: z.boolean(),
  catchUp: z.enum(CATCH_UPS),
});
export type Schedule = z.output<typeof Schedule>;

export const ScheduleChange = z.strictObject({
  ...ignored(ScheduleFacts.shape),
  cron: Cron.optional().describe("5 fields, or 6 with seconds first. A new schedule needs it."),
  timeZone: TimeZone.nullish().describe("UTC unless given."),
  message: ScheduledMessage.optional().describe("What each tick publishes. A new schedule needs it."),
  paused: z.boolean().nullish(),
  catchUp: z
    .enum(CATCH_UPS)
    .nullish()
    .describe("Which ticks missed during downtime are published; `last` unless given."),
});
export type ScheduleChange = z.output<typeof ScheduleChange>;
