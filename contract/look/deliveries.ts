import { z } from "zod";
import { Message } from "../messages.ts";
import { DEAD_REASONS, EVENTS, STATES } from "../states.ts";
import { Id, Time } from "../values.ts";

/** What is known of a delivery without its history. */
export const DeliveryFacts = z.object({
  group: z.string(),
  state: z.enum(STATES),
  archived: z.boolean(),
  attempts: z.number(),
  generation: z.number(),
  deadReason: z.enum(DEAD_REASONS).nullable(),
  dueAt: Time,
  blocked: z.boolean().describe("It waits behind its order key."),
  lastAttemptAt: Time.nullable(),
  consumer: z.string().nullable(),
  version: z.string().nullable(),
  fingerprint: z.string().nullable().describe("Of its last error."),
});
export type DeliveryFacts = z.output<typeof DeliveryFacts>;

export const MessagePreview = z.object({
  id: Id,
  topic: z.string(),
  publishedAt: Time,
  key: z.string().nullable(),
  routingKey: z.string().nullable(),
  size: z.number().describe("Bytes of the body."),
  binary: z.boolean(),
  diedIn: z.string().optional().describe("On a copy that a dead-letter exchange made: the queue of its first death."),
  preview: z.string().nullable().describe("The start of the body; null if it is binary or you may not see bodies."),
});
export type MessagePreview = z.output<typeof MessagePreview>;

export const LastFailure = z.enum(["error", "no_error", "lease_expired", "expired", "overflow"]);
export type LastFailure = z.output<typeof LastFailure>;

export const FailureFacts = z.object({
  lastError: z.string().nullable().describe("The last error that a consumer gave. A list has only its start."),
  lastErrorTitle: z.string().nullable().describe("What that error says, on one line and without its stack."),
  lastFailure: LastFailure.nullable().describe("What went wrong last. Unless it is `error`, `lastError` is older."),
});
export type FailureFacts = z.output<typeof FailureFacts>;

export const ListedDelivery = z.object({
  ...MessagePreview.shape,
  ...DeliveryFacts.shape,
  group: z.string().nullable().describe("Null, as is `state`, for a message that no group has."),
  state: z.enum(STATES).nullable(),
  ...FailureFacts.shape,
});
export type ListedDelivery = z.output<typeof ListedDelivery>;

export const FoundMessage = MessagePreview.extend({ deliveries: z.array(DeliveryFacts) });
export type FoundMessage = z.output<typeof FoundMessage>;

export const HistoryEvent = z.object({
  at: Time,
  event: z.enum(EVENTS),
  attempt: z.number().nullish(),
  consumer: z.string().nullish(),
  version: z.string().nullish(),
  durationMs: z.number().nullish().describe("From the lease to this answer."),
  error: z.string().nullish(),
  fingerprint: z.string().nullish(),
  by: z.string().nullish(),
  reason: z.enum(DEAD_REASONS).nullish(),
  copyId: Id.nullish().describe("The message that dead-lettering, or a redrive to another queue, made of this one."),
});
export type HistoryEvent = z.output<typeof HistoryEvent>;

export const Waiting = z.discriminatedUnion("reason", [
  z.object({ reason: z.literal("not_due"), until: Time }),
  z.object({
    reason: z.literal("order_key"),
    orderKey: z.string(),
    headId: Id.nullable(),
    headState: z
      .literal("dead")
      .optional()
      .describe("Present if the head is dead: it blocks until someone acts on it."),
  }),
  z.object({ reason: z.literal("paused") }),
  z.object({ reason: z.literal("breaker"), since: Time }),
  z.object({ reason: z.literal("consumer_pause"), until: Time }),
  z.object({ reason: z.literal("backfilling") }),
  z.object({ reason: z.literal("no_consumer"), lastSeenAt: Time.nullable() }),
  z.object({ reason: z.literal("max_in_flight"), maxInFlight: z.number() }),
  z.object({ reason: z.literal("max_in_flight_per_fair_key"), fairKey: z.string(), maxInFlight: z.number() }),
  z.object({ reason: z.literal("rate_limit"), ratePerSecond: z.number() }),
  z
    .object({ reason: z.literal("suspect") })
    .describe("It may be what crashes its consumers, so it is handed out alone."),
  z.object({ reason: z.literal("priority"), higher: z.number().describe("Pending deliveries of a higher priority.") }),
  z.object({ reason: z.literal("fair_key"), otherKeys: z.number().describe("Other keys that wait at its priority.") }),
  z.object({ reason: z.literal("in_line"), pending: z.number().describe("In the group, itself included.") }),
]);
export type Waiting = z.output<typeof Waiting>;

export const TracedDelivery = DeliveryFacts.extend({
  expiresAt: Time.nullable(),
  leaseExpiresAt: Time.nullable(),
  returnsTo: z.string().optional().describe("The queue that a redrive sends it back to, if that is not its own group."),
  waiting: Waiting.nullable().describe("Why it has not been handed out; null unless it waits."),
  waitingReasons: z.array(Waiting).describe("All the reasons that hold, `waiting` first."),
  result: z.unknown().describe("From its ack; null if it has none, or you may not see bodies."),
  resultText: z.string().nullable().describe("The same as JSON text, for a parser that would round its numbers."),
  progress: z.unknown().describe("From its last extend."),
  progressText: z.string().nullable(),
  history: z.array(HistoryEvent),
  omittedAttempts: z.number().describe("Between the first 20 and the last 80."),
});
export type TracedDelivery = z.output<typeof TracedDelivery>;

export const NotReached = z.object({
  group: z.string(),
  reason: z
    .enum(["onlyGroups", "routingKey", "headers", "createdLater", "notStarted", "backfilling", "removed"])
    .describe("By the group's present filter. `removed`: its delivery was deleted, or the filter has changed since."),
});
export type NotReached = z.output<typeof NotReached>;

/** A copy or its original. `forwarded` is by dead-lettering or by a consumer, `edited` by hand. */
export const Relative = z.object({
  id: Id,
  topic: z.string(),
  group: z.string().nullable().describe("The group of the original that the copy was made for."),
  kind: z.enum(["forwarded", "edited"]),
  died: z.literal(true).optional().describe("It was forwarded because the original died."),
});
export type Relative = z.output<typeof Relative>;

export const TracedMessage = Message.extend({
  size: z.number().describe("Bytes of the body."),
  binary: z.boolean(),
  bodyOmitted: z.enum(["too_large", "forbidden"]).nullable().describe("Why `data` or `dataBase64` is absent."),
  deliveries: z.array(TracedDelivery),
  notReached: z.array(NotReached).describe("Of the groups that filters fill. Queues are left out."),
  awaitsFirstGroup: z
    .boolean()
    .describe("Its topic has had no lasting group yet, and the first will catch up on it if it is still kept then."),
  origin: Relative.nullable(),
  copies: z.array(Relative),
});
export type TracedMessage = z.output<typeof TracedMessage>;

/** A line of an export: a message, and those of its deliveries that match the filter. */
export const ExportedMessage = Message.extend({
  deliveries: z.array(DeliveryFacts.extend(FailureFacts.shape)),
});
export type ExportedMessage = z.output<typeof ExportedMessage>;

/** Without these fields, a line of an export is a message to publish. */
export const EXPORT_ONLY_FIELDS = ["id", "topic", "publishedAt", "partition", "offset", "deliveries"] as const;
