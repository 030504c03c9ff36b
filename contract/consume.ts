import { z } from "zod";
import { GroupChange, LeaseMs } from "./groups.ts";
import { LIMITS } from "./limits.ts";
import { Message } from "./messages.ts";
import { integer, Key, list, Time } from "./values.ts";

const RECEIPT = /^[0-9a-z]{14}-\d{1,15}$/;

const Receipt = z.string().regex(RECEIPT, "is not a receipt; send the receipt of a pulled delivery unchanged");

/** Jitter gives fractions, which are rounded up. */
function waitUpTo(mostMs: number): z.ZodNumber {
  const error = `must be a number from 0 to ${mostMs}`;
  return z.number({ error }).min(0, error).max(mostMs, error).overwrite(Math.ceil);
}

export const Ack = z.strictObject({
  receipt: Receipt,
  outcome: z.enum(["success", "retry", "dead", "release"]),
  error: z.string().nullish(),
  cause: Key.nullish().describe("Failures that name the same cause are grouped together, whatever their errors say."),
  delayMs: waitUpTo(LIMITS.delayMs).nullish(),
  pauseMs: waitUpTo(LIMITS.pauseMs).nullish().describe("Pauses the whole group for this long."),
  result: z.unknown().optional().describe("Any JSON of up to 64 KiB, which shows on the delivery."),
});
export type Ack = z.output<typeof Ack>;

export const Acks = z.strictObject({ acks: list(Ack, 0, LIMITS.batch) });

export const Extend = z.strictObject({
  receipts: list(Receipt, 0, LIMITS.batch),
  leaseMs: LeaseMs.nullish(),
  progress: z
    .unknown()
    .optional()
    .describe("A list with a JSON value for each receipt, an object of them by receipt, or one value for all."),
});
export type Extend = z.output<typeof Extend>;

export const ReceiptResult = z.object({
  status: z.enum(["ok", "stale", "invalid"]),
  leaseExpiresAt: Time.optional(),
  detail: z.string().optional().describe("What is wrong with an invalid ack."),
});
export type ReceiptResult = z.output<typeof ReceiptResult>;

export const Pull = z.strictObject({
  max: integer(1, LIMITS.batch).nullish(),
  waitMs: integer(0, LIMITS.waitMs).nullish(),
  leaseMs: LeaseMs.nullish(),
  consumer: Key.nullish(),
  version: Key.nullish(),
  autoAck: z.boolean().nullish(),
  create: z.union([z.boolean(), GroupChange]).nullish(),
  acks: list(Ack, 0, LIMITS.batch).nullish().describe("Answers for earlier deliveries, as `ack` takes them."),
});
export type Pull = z.output<typeof Pull>;

export const LeasedDelivery = Message.extend({
  group: z.string(),
  receipt: z.string(),
  attempt: z.number(),
  generation: z.number(),
  leaseExpiresAt: Time,
});
export type LeasedDelivery = z.output<typeof LeasedDelivery>;

export const Pulled = z.object({
  deliveries: z.array(LeasedDelivery),
  leaseMs: z.number().optional().describe("The length of their lease, for timing extensions without comparing clocks."),
  results: z.array(ReceiptResult).optional().describe("One for each of the pull's `acks`."),
});
export type Pulled = z.output<typeof Pulled>;
