import { z } from "zod";
import { expecting } from "../expected.ts";
import { Id, Time, text } from "../values.ts";

export const ERROR_STATUSES = ["open", "investigating", "fixed", "ignored"] as const;

export const ErrorNote = z.object({
  note: z.string().nullable(),
  status: z.enum(ERROR_STATUSES),
  notedBy: z.string().nullable(),
  notedAt: Time.nullable(),
});
export type ErrorNote = z.output<typeof ErrorNote>;

const noteFields = { note: text(4096).nullish(), status: z.enum(ERROR_STATUSES).nullish() };

export const ErrorNoteChange = z.strictObject({ ...noteFields, ...expecting(noteFields) });
export type ErrorNoteChange = z.output<typeof ErrorNoteChange>;

export const Cause = z.object({
  fingerprint: z.string(),
  title: z
    .string()
    .describe("The name that the consumer gave it, or else the sample's message and those that it wraps."),
  sample: z.string(),
  forwarded: z.literal(true).optional().describe("Its group forwards dead letters, so those are in the archive."),
});
export type Cause = z.output<typeof Cause>;

const CauseFigures = z.object({
  failures: z.number().describe("Failed attempts in the time range."),
  dead: z.number().describe("Dead letters now, archived ones left out."),
});

/** One cause in one topic. Expiry and overflow are causes too, with dead letters but no failures. */
export const ErrorGroup = z.object({
  ...Cause.shape,
  topic: z.string(),
  ...CauseFigures.shape,
  firstSeenAt: Time,
  lastSeenAt: Time,
  inRange: z
    .object({
      died: z
        .number()
        .nullable()
        .describe("Deliveries that died of it. Null where the range reaches back to release 0.1."),
      firstSeenAt: Time,
      lastSeenAt: Time,
    })
    .nullable()
    .describe("The same within the range, if one was given."),
  trend: z.array(z.number()).describe("Failures in each step."),
  trendLastElapsed: z.number().describe("How much of the last step is over, from 0 to 1."),
  groups: z.array(CauseFigures.extend({ group: z.string() })),
  ...ErrorNote.shape,
});
export type ErrorGroup = z.output<typeof ErrorGroup>;

export const ErrorTexts = z.object({
  texts: z
    .array(
      z.object({
        digest: z.string().describe("As the filter `errorDigest` takes it."),
        title: z.string(),
        text: z.string(),
        count: z.number().describe("Deliveries whose last error is exactly this."),
        messageId: Id.describe("The newest of them."),
      }),
    )
    .describe("The commonest first."),
  distinct: z.number().describe("How many different texts the counted deliveries have."),
  counted: z.number().describe("The deliveries that were counted, from the newest back."),
  complete: z.boolean().describe("False if the cause has more deliveries than were counted."),
});
export type ErrorTexts = z.output<typeof ErrorTexts>;
