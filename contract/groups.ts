import { z } from "zod";
import { expecting } from "./expected.ts";
import { HOUR_MS, LIMITS } from "./limits.ts";
import { Headers, integer, Key, list, Name, Time, wordOrTime } from "./values.ts";

export const Filter = z.strictObject({
  routingKeys: list(Key, 1, LIMITS.patternsPerFilter).nullish(),
  headers: z.strictObject({ match: z.enum(["all", "any"]).nullish(), values: Headers }).nullish(),
});
export type Filter = z.output<typeof Filter>;

export const LeaseMs = integer(LIMITS.minLeaseMs, LIMITS.maxLeaseMs);

export const GroupSettings = z.object({
  filter: Filter.nullable(),
  leaseMs: LeaseMs,
  maxRetries: integer(0, LIMITS.maxRetries),
  backoff: z.enum(["exponential", "fixed", "linear", "levels"]),
  retryDelayMs: integer(0, LIMITS.delayMs),
  maxRetryDelayMs: integer(0, LIMITS.delayMs),
  jitter: z.number().min(0).max(1),
  ttlMs: integer(1, LIMITS.delayMs).nullable(),
  maxLength: integer(1, 1e9).nullable(),
  overflow: z.enum(["dead-letter", "reject"]),
  deadLetter: z.strictObject({ topic: Name, routingKey: Key.nullish() }).nullable(),
  onOrderedDead: z.enum(["continue", "block"]),
  paused: z.boolean(),
  ratePerSecond: z.number().min(0.001).max(1e6).nullable(),
  maxInFlight: integer(1, 1e9).nullable(),
  maxInFlightPerFairKey: integer(1, 1e9).nullable(),
  breaker: z
    .strictObject({ probeMs: integer(10, HOUR_MS).nullish().describe("The time between probes; 5,000 unless given.") })
    .nullable()
    .describe("Holds the group while nearly everything fails. {} turns it on."),
  expiresAfterMs: integer(100, LIMITS.delayMs).nullable(),
});
export type GroupSettings = z.output<typeof GroupSettings>;

export const GROUP_DEFAULTS: GroupSettings = {
  filter: null,
  leaseMs: 30_000,
  maxRetries: 3,
  backoff: "exponential",
  retryDelayMs: 10_000,
  maxRetryDelayMs: HOUR_MS,
  jitter: 0.2,
  ttlMs: null,
  maxLength: null,
  overflow: "dead-letter",
  deadLetter: null,
  onOrderedDead: "continue",
  paused: false,
  ratePerSecond: null,
  maxInFlight: null,
  maxInFlightPerFairKey: null,
  breaker: null,
  expiresAfterMs: null,
};

export const Counts = z.object({
  scheduled: z.number(),
  pending: z.number(),
  processing: z.number(),
  retrying: z.number(),
  succeeded: z.number(),
  dead: z.number(),
  cancelled: z.number(),
});
export type Counts = z.output<typeof Counts>;

const GroupFacts = z.object({
  topic: z.string(),
  name: z.string(),
  createdAt: Time,
  backfilling: z.boolean(),
  pausedUntil: Time.nullable().describe("While a consumer's pauseMs holds the group."),
  breakerOpenedAt: Time.nullable().describe("While its breaker holds the group."),
  queue: z
    .object({
      type: z.enum(["classic", "quorum"]),
      temporary: z.boolean(),
      deadLetterExchange: z.string().nullable(),
    })
    .optional()
    .describe("Present if it was declared as an AMQP queue, and so gets only what is routed to it."),
  counts: Counts,
  oldestPendingMs: z.number().describe("How long the next pending delivery has waited; 0 when there is none."),
});

export const Group = z.object({
  ...GroupFacts.shape,
  from: z.string().describe("earliest, latest or a time."),
  ...GroupSettings.shape,
});
export type Group = z.output<typeof Group>;

type Nullish<Shape extends z.ZodRawShape> = { [Field in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Field]>> };

/** The fields of a PUT: each may be left out, or be null to restore its default. */
export function changeable<Shape extends z.ZodRawShape>(shape: Shape): Nullish<Shape> {
  return Object.fromEntries(Object.entries(shape).map(([field, type]) => [field, z.nullish(type)])) as Nullish<Shape>;
}

/** Fields that a GET returns and a PUT passes over, so that an answer can be edited and sent back. */
export function ignored(shape: z.ZodRawShape): Record<never, never> {
  return Object.fromEntries(
    Object.keys(shape).map((field) => [field, z.unknown().optional().meta({ readOnly: true })]),
  );
}

export const GroupChange = z.strictObject({
  ...ignored(GroupFacts.shape),
  from: wordOrTime("earliest", "latest").nullish(),
  ...changeable(GroupSettings.shape),
});
export type GroupChange = z.output<typeof GroupChange>;
export type GroupChangeInput = z.input<typeof GroupChange>;

export const GroupUpdate = GroupChange.extend(expecting(GroupSettings.shape));
export type GroupUpdate = z.output<typeof GroupUpdate>;
